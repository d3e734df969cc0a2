"""Promote a run's model to production, which this project calls *pinning* it.

A pin is a folder with the model, its config and a model card, and also a version in MLflow's model registry.
`promote` carries a pin out, once `guard` has checked the new model against the one in use. `folder` and
`registry` store it, and `place` says where. `card`, `quality` and `provenance` describe it.
"""
