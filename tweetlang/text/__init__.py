"""Texts to words and features: the alphabet, the one featuriser and its kernels."""
