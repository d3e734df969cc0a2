"""Run a sweep: one command that trains a model for each of some configs, and records them in MLflow.

`compose` turns the command line into checked configs. `sweep` skips those that already have a finished run,
and `launch` hands the others to Hydra's launcher. `job` trains one model, on the posts that `inputs` reads,
and `mlflow_run` stores the result.
"""
