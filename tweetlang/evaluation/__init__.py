"""Score a training run against posts whose true language is known. Nothing here influences training.

Those posts are called the *truth*: the evaluation set, which is kept out of training.

- `truth` chooses the evaluation set, and splits it from the posts to learn from.
- `training_run` runs the stages of training, and calls `measure` for the metrics of each.
- `outcome`, `stream_labels` and `rounds` build the tables of corrected labels that a run stores.
- `stats`, `evidence` and `thresholds` compute confidence intervals and significance tests.
- `label_check` and `profile` describe how a finished classifier responds to posts, for audits.
"""

# A run's truth.parquet has a column for each stage, named by this prefix and the stage's name. It says
# whether the classifier that was trained after that stage got the post right.
RIGHT_AFTER = "right after "
