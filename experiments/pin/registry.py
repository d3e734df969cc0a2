"""Store a production model in MLflow's model registry, as a pyfunc version with the alias `production`.

A *pin* is a run's model that has been promoted to production. Its `Card` describes it, and its `Place` gives
the registered model's name.

The files are stored as a logged model, and not among the run's artifacts. `mlflow gc` keeps a logged model
while a version uses it, but deletes a run's artifacts regardless.
"""

import os
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

import tweetlang
from experiments.pin.card import CARD_FILE, Card
from experiments.pin.folder import MODEL_FILE
from experiments.pin.place import ALIAS, Place
from experiments.processes import scratch_folder
from experiments.records.runs import stored_run
from experiments.store import ignoring, open_experiment, write_shared
from tweetlang import Classifier, TweetlangError
from tweetlang.languages import ALL

_RUN_TAG, _MODEL_TAG = "pinned_run", "model_sha256"
# This tag numbers the layout of the pyfunc's files. A registry version without it is not reused, because that
# version's bundled copy of tweetlang would shadow an installed one.
_LAYOUT_TAG, _LAYOUT = "pyfunc_format", "2"
_REQUIREMENTS = ("mlflow", "numba", "numpy", "ftfy")
# These files are not needed to classify, so the bundled copy of tweetlang leaves them out.
_LEFT_OUT = ("__pycache__", ".*", "data", "*.npz", "*.css", "*.html", "*.toml", "py.typed")


def register(client: MlflowClient, place: Place, card: Card, staged: Path) -> str:
    """Return the number of a registry version that holds the pin's files, which are in the folder `staged`.

    An existing version of the same model is reused if it still loads. A new version is created only after its
    files are uploaded, so an interruption leaves no broken version.
    """
    same = f"tags.{_RUN_TAG} = '{card.run_id}' AND tags.{_MODEL_TAG} = '{card.model_sha256}'"
    for found in client.search_model_versions(f"name = '{place.model}' AND {same}"):
        if found.tags.get(_LAYOUT_TAG) == _LAYOUT and classifier_of(found):
            return str(found.version)
    run_id = card.run_id if stored_run(client, card.run_id) else None  # The run may have been deleted.
    pyfunc = _save_pyfunc(card, staged)
    model_id = client.create_logged_model(open_experiment(client), place.model, run_id).model_id
    client.log_model_artifacts(model_id, str(pyfunc))
    client.finalize_logged_model(model_id, "READY")
    with ignoring("RESOURCE_ALREADY_EXISTS"):
        client.create_registered_model(place.model, description="A language classifier for posts.")
    about: Any = {"description": f"{card.title}: {card.summary}.", "model_id": model_id}
    made = client.create_model_version(place.model, f"models:/{model_id}", run_id, _tags(card), **about)
    return str(made.version)


def aliased(client: MlflowClient, place: Place) -> ModelVersion | None:
    """Return the version that has the alias, if there is one."""
    with ignoring("RESOURCE_DOES_NOT_EXIST"):
        if number := client.get_registered_model(place.model).aliases.get(ALIAS):
            return client.get_model_version(place.model, str(number))
    return None


def set_alias(client: MlflowClient, place: Place, model_version: str | None) -> None:
    """Point the alias at a version, or remove it if that is None."""
    if model_version is None:
        client.delete_registered_model_alias(place.model, ALIAS)
    else:
        write_shared(client.set_registered_model_alias, place.model, ALIAS, model_version)


def card_of(found: ModelVersion) -> Card | None:
    """Rebuild the identifying part of a card from a version's tags, or return None if no pin made it.

    The tags for the run's name and the checksum may be missing.
    """
    tags = found.tags
    if not tags.keys() >= {_RUN_TAG, "target", "synthetic"}:
        return None
    name, is_demo = tags.get("run_name", f"version {found.version}"), tags["synthetic"] == "true"
    return Card(tags[_RUN_TAG], name, tags["target"], is_demo, tags.get(_MODEL_TAG, ""))


def classifier_of(found: ModelVersion) -> Classifier | None:
    """Load a version's classifier, or return None if its files are gone or damaged."""
    with suppress(TweetlangError):
        return tweetlang.load(f"models:/{found.name}/{found.version}")
    return None


def _tags(card: Card) -> dict[str, str]:
    """Return the tags that identify a version and show its settings in MLflow's UI."""
    tags = {_RUN_TAG: card.run_id, _MODEL_TAG: card.model_sha256, _LAYOUT_TAG: _LAYOUT}
    tags |= {key: str(getattr(card, key)) for key in ("run_name", "target", "threshold", "judge")}
    tags |= {f"threshold.{code}": str(each) for code, each in card.thresholds.items()}
    return tags | {"synthetic": str(card.synthetic).lower()}


def _save_pyfunc(card: Card, staged: Path) -> Path:
    """Save an MLflow "model from code", with the library's source for machines that lack tweetlang.

    The source is stored as an artifact, and not in MLflow's `code_paths`. MLflow puts those first on
    `sys.path`, where the copy would shadow an installed tweetlang.
    """
    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"  # Otherwise a uv.lock here would set the requirements.
    scratch = scratch_folder()
    ignore = shutil.ignore_patterns(*_LEFT_OUT)
    shutil.copytree(Path(tweetlang.__file__).parent, scratch / "library/tweetlang", ignore=ignore)
    artifacts = {"model": staged / MODEL_FILE, "card": staged / CARD_FILE, "library": scratch / "library"}
    mlflow.pyfunc.save_model(
        str(scratch / "pyfunc"),
        python_model=str(shutil.copy(Path(__file__).with_name("language_model.py"), scratch)),
        artifacts={key: str(path.absolute()) for key, path in artifacts.items()},
        signature=_signature(card),
        input_example=pd.DataFrame({"text": ["What a lovely morning", "Qué mañana tan bonita"]}),
        pip_requirements=[f"{package}=={version(package)}" for package in _REQUIREMENTS],
    )
    return scratch / "pyfunc"


def _signature(card: Card) -> ModelSignature:
    """Declare the pyfunc's input, output and parameters, as `language_model` implements them."""
    text, probability = Schema([ColSpec("string", "text")]), ColSpec("double", "probability")
    if card.target == ALL:
        params = ParamSchema([ParamSpec("language", "string", ""), ParamSpec("threshold", "double", 0.0)])
        return ModelSignature(text, Schema([ColSpec("string", "language"), probability]), params)
    threshold = ParamSchema([ParamSpec("threshold", "double", card.threshold)])
    return ModelSignature(text, Schema([ColSpec("boolean", "is_target"), probability]), threshold)
