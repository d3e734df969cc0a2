"""The pin in MLflow's model registry: a pyfunc named `tweetlang`, with the alias `production`."""

from __future__ import annotations

import os
import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import tweetlang
from experiments.pin.card import Card
from experiments.store import ignoring, open_experiment

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.models import ModelSignature

NAME, ALIAS = "tweetlang", "production"
URI = f"models:/{NAME}@{ALIAS}"

_ARTIFACT = "pyfunc"
_RUN_TAG = "pinned_run"
_REQUIREMENTS = ("mlflow", "numba", "numpy")


def register(client: MlflowClient, card: Card, model_file: Path) -> str:
    """The version that holds the card's run. It is made only once all its files are stored."""
    with ignoring("RESOURCE_ALREADY_EXISTS"):
        client.create_registered_model(NAME, description="Tells whether a post is in the target language.")
    if found := client.search_model_versions(f"name = '{NAME}' AND tags.{_RUN_TAG} = '{card.run_id}'"):
        return str(found[0].version)
    holder = _holder(client, card)
    with TemporaryDirectory(prefix="tweetlang-") as scratch:
        client.log_artifacts(holder, str(_save_pyfunc(model_file, Path(scratch))), _ARTIFACT)
    tags = {_RUN_TAG: card.run_id, "target": card.target, "synthetic": str(card.synthetic).lower()}
    made = client.create_model_version(NAME, f"runs:/{holder}/{_ARTIFACT}", holder, tags, None, card.summary)
    return str(made.version)


def aliased(client: MlflowClient) -> str | None:
    found = client.get_registered_model(NAME).aliases.get(ALIAS)
    return None if found is None else str(found)


def set_alias(client: MlflowClient, model_version: str | None) -> None:
    if model_version is None:
        client.delete_registered_model_alias(NAME, ALIAS)
    else:
        client.set_registered_model_alias(NAME, ALIAS, model_version)


def _holder(client: MlflowClient, card: Card) -> str:
    """The run among whose artifacts the pyfunc goes: the pin's own, or a new one if this store lacks that."""
    with ignoring("RESOURCE_DOES_NOT_EXIST"):
        return client.get_run(card.run_id).info.run_id
    holder = client.create_run(open_experiment(client), run_name=f"pin of {card.title}").info.run_id
    client.set_terminated(holder)
    return holder


def _save_pyfunc(model_file: Path, scratch: Path) -> Path:
    """A model from code, with the library's source beside it, because pip cannot fetch tweetlang."""
    import mlflow.pyfunc
    import pandas as pd

    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"  # or the working folder's uv.lock decides what is installed
    library = scratch / "tweetlang"
    shutil.copytree(Path(tweetlang.__file__).parent, library, ignore=shutil.ignore_patterns("__pycache__"))
    mlflow.pyfunc.save_model(
        str(scratch / _ARTIFACT),
        python_model=str(shutil.copy(Path(__file__).with_name("language_model.py"), scratch)),
        artifacts={"model": str(shutil.copy(model_file, scratch))},
        code_paths=[str(library)],
        signature=_signature(),
        input_example=pd.DataFrame({"text": ["What a lovely morning", "Qué mañana tan bonita"]}),
        pip_requirements=[f"{package}=={version(package)}" for package in _REQUIREMENTS],
    )
    return scratch / _ARTIFACT


def _signature() -> ModelSignature:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    return ModelSignature(
        Schema([ColSpec("string", "text")]),
        Schema([ColSpec("boolean", "is_target"), ColSpec("double", "probability")]),
        ParamSchema([ParamSpec("threshold", "double", 0.5)]),
    )
