"""Posts, what is known of the language of each, and the verdicts of people."""
