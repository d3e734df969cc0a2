"""A sweep: composing its configs, launching its jobs, and recording their runs."""
