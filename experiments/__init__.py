"""The harness around tweetlang: Hydra in, MLflow out."""

import os

# MLflow reads some of these when it is imported. A user may choose more noise, but telemetry stays off.
QUIET = {
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

os.environ.update({**QUIET, **os.environ, **OFFLINE})
