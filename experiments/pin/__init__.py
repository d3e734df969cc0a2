"""Pinning: making one run's model the production classifier, in a folder and in MLflow's model registry.

`promote` carries a pin out, once `guard` has checked it. `folder` and `registry` store it, with its `card`.
"""
