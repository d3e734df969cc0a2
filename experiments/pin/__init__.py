"""The production classifier: its folder, its card, and its place in the model registry."""
