"""Posts, their labels and verdicts, as the method sees them."""
