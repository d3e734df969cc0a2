"""Choose the truth, score models against it and test differences. Nothing here reaches training."""

RIGHT_AFTER = "right after "  # with a stage's name: the column of truth.parquet for that stage's classifier
