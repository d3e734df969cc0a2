"""Truth, measures and statistics. Nothing here reaches training."""
