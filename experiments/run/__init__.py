"""Run a sweep: compose its configs with Hydra, launch its jobs, and record their runs in MLflow."""
