"""Compare runs: rank them, say what the sweep shows, and present both as text, Markdown and HTML."""
