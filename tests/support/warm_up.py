"""Do once, in the process that `forks` forks its commands from, what each command would do as it starts.

Nothing here may use polars or start a thread, because a forked process has none of its parent's threads.
"""

import gc
from importlib import import_module
from io import BytesIO

from sqlalchemy.orm import configure_mappers

import tweetlang
from experiments.plots import drawing
from tweetlang.text.alphabet import alphabet

for module in [
    "experiments.pin.promote",
    "experiments.compare.page",
    "experiments.run.sweep",
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
    "hydra_plugins.hydra_joblib_launcher.joblib_launcher",
    "joblib",
    "langcodes",
    "scipy.linalg",
]:
    import_module(module)

configure_mappers()
alphabet()
tweetlang.load("starter", workers=1).classify(["Qué man\u0303ana &amp; 良い天気", "gοod morning"])
for kind in ("png", "svg"):
    with drawing(figsize=(1, 1)) as figure:
        figure.add_subplot(title="fonts")
        figure.savefig(BytesIO(), format=kind)
gc.freeze()
