"""Training: Vowpal Wabbit (VW), its processes, and the passes that runs share."""
