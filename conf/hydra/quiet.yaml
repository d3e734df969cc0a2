# MLflow holds everything, so Hydra makes no folder and no log.
output_subdir: null
sweep:
  dir: .
  subdir: .
