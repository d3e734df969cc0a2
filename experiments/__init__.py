"""The harness around tweetlang: Hydra in, MLflow out."""
