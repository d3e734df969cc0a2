"""Training with Vowpal Wabbit: a correction to the lexicon by default, or a linear model from scratch."""
