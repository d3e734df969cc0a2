"""What a classifier scores texts with, and its file."""
