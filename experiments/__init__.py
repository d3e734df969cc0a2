"""The experiment harness: it takes configs from Hydra, runs tweetlang, and records the results in MLflow."""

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
