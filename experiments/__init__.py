"""The experiment harness: it takes configs from Hydra, trains with tweetlang, and records runs in MLflow.

Each command is a module that is started with `python -m experiments.NAME`:

- `run` trains one model for each config. One such command is a *sweep*, each of its configs is a *job*, and a
  job's result is an MLflow *run*.
- `compare` ranks runs and writes a report, and `ui` shows the result in MLflow.
- `pin` promotes a run's model to production.
- `review` lets a person label posts, and `export` writes a run's corrected labels to a file.

Importing this package turns off MLflow's telemetry and most of its messages.
"""

import os

# MLflow reads some of these variables when it is imported. A user may override QUIET, but not OFFLINE.
QUIET = {
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

os.environ.update({**QUIET, **os.environ, **OFFLINE})
