"""The mixture stage: its expectation-maximisation, its word lists and its made-up texts."""
