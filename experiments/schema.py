"""Define the keys of a Hydra config, check their values, and convert configs that older releases stored.

`Config` extends `tweetlang.settings.Settings`, which holds the keys that shape the model, with keys that name
the input files and keys that govern how the work is done. docs/sweeps.md describes every key.

Without `data.path`, a run trains on the *demo*, a corpus of generated posts. `relabel.judge` names what
training asks for the languages of doubtful posts: a field, a function, a language model, or `MODEL`, which
means that nothing is asked and the classifier alone decides.
"""

import glob
import os
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

from tweetlang.learner.vw_process import check_options
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL, RETIRED, Range, Settings

CONFIG_FORMAT = 4  # `upgrade_config` converts earlier ones
PLANTED = "planted"  # the demo's field of true languages, which is its default judge
PATH_KEYS = ("data.path", "data.reviews", "data.examples", "data.words", "eval.gold", "cache.folder")
_NO_EFFECT_ON_RESULTS = ("workers", "rerun", "cache")


@dataclass
class DataConfig:
    """The posts to learn from.

    `text`, `label`, `id` and `author` name the input's fields. None means that the field is detected.
    """

    path: str | None = None  # None means the synthetic demo
    text: str | None = None
    label: str | None = None
    id: str | None = None
    encoding: str | None = None  # None means UTF-8
    reviews: str | None = "reviews.jsonl"  # the labels that a person gave with `experiments.review`
    author: str | None = None
    examples: str | None = None  # a file of `text` and `lang`, whose labels are taken as facts
    words: str | None = None  # a file with the same columns, where each text lists words of the language
    sample_size: Annotated[int, Range(200)] = 500_000  # a larger corpus is learned from a sample of this size
    demo_size: Annotated[int, Range(200, 10_000_000)] = 30_000


@dataclass
class EvalConfig:
    """The evaluation set. `gold` is a file of posts whose languages are known."""

    gold: str | None = None
    text: str | None = None
    label: str | None = None
    encoding: str | None = None
    baselines: list[str] = field(default_factory=list)  # models or functions to score on the same posts


@dataclass
class CacheConfig:
    """The disk cache of results that jobs share."""

    folder: str | None = ".tweetlang/cache"
    limit_gb: Annotated[float, Range(0, 1_000_000)] = 2.0


@dataclass
class Config(Settings):
    """The whole config of one training run."""

    start: str | None = None  # an existing model to continue training from
    data: DataConfig = field(default_factory=DataConfig)
    eval: EvalConfig = field(default_factory=EvalConfig)
    cache: CacheConfig = field(default_factory=CacheConfig)
    # Vowpal Wabbit processes for each job; None means its share of the cores
    workers: Annotated[int | None, Range(1, 1024)] = None
    rerun: bool = False  # whether to train again although an equal run has finished

    def check(self) -> None:
        """Refuse impossible values, choose the default judge, and make the inputs' paths absolute."""
        if self.target == "False":  # how YAML reads Norwegian's code, no
            self.target = "no"
        super().check()
        check_options(self.train.options, self.train.loss)
        self.relabel.judge = self.relabel.judge or (MODEL if self.data.path else PLANTED)
        for section, key in (each.split(".") for each in PATH_KEYS):
            if (path := getattr(getattr(self, section), key)) == "":
                raise TweetlangError(f"{section}.{key} is empty. Give a path, or null for none.")
            if path and section != "cache":
                setattr(getattr(self, section), key, _absolute(path))

    def settings(self) -> Settings:
        """Return only the keys that the library's training takes."""
        return Settings(**{each.name: getattr(self, each.name) for each in fields(Settings)})

    def stored(self) -> dict[str, Any]:
        """Return the keys that a run records, and that `config=FILE` starts from."""
        stored = {key: value for key, value in asdict(self).items() if key not in _NO_EFFECT_ON_RESULTS}
        del stored["eval"]["baselines"]  # they are scored as separate runs, and do not affect this one
        return stored


def upgrade_config(stored: dict[str, Any], version: int) -> None:
    """Update in place a config that was stored in an earlier format. Keys that it lacks take their defaults.

    The result trains the same kind of model as the stored config did. CHANGELOG.md lists the formats.
    """
    if version < 3:  # labels could only be corrected by the model itself
        stored.setdefault("relabel", {}).setdefault("judge", MODEL)
    if version == 3 and {"features", "mixture", "train"} <= stored.keys() and stored["mixture"]["enabled"]:
        # `mixture.lexicon` chooses the learner: a table of word scores (the lexicon) if true, and otherwise a
        # linear model of hashed n-grams. In format 3, a word weight of 0 also chose the linear model. And the
        # lexicon ignored `min_n`, `max_n` and `word_weight`, so they are reset to values that match it.
        features, mixture = stored["features"], stored["mixture"]
        mixture["lexicon"] &= features["word_weight"] > 0
        fits_lexicon = features["letters_only"] and not features["presence"]
        if mixture["lexicon"] and fits_lexicon and stored["train"]["loss"] == "logistic":
            features |= {"min_n": 2, "max_n": 4, "word_weight": 4.0}
    for group, key in (each.split(".") for each in RETIRED):  # keys that no longer exist
        stored.get(group, {}).pop(key, None)


def flatten(nested: dict[str, Any]) -> dict[str, Any]:
    """Turn nested dictionaries into one with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        # A plain value is treated as a dictionary with one empty key, whose dot is stripped again.
        inner = flatten(value) if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{rest}".rstrip("."): each for rest, each in inner.items()}
    return flat


def _absolute(path: str) -> str:
    """Make a path or glob absolute, escaping the working folder's name in a glob."""
    path, folder = os.path.expanduser(path), str(Path.cwd())  # noqa: PTH111 (Path's raises on an unknown user)
    is_pattern = glob.escape(path) != path and not os.path.exists(path)  # noqa: PTH110
    return os.path.normpath(Path(glob.escape(folder) if is_pattern else folder, path))


def _types(section: Any) -> dict[str, Any]:
    """Return the declared type of each key, reading `str | None` as `str`."""
    hints = get_type_hints(section).items()
    return {key: _types(hint) if is_dataclass(hint) else (get_args(hint) or [hint])[0] for key, hint in hints}


DEFAULTS = flatten(asdict(Config()))
TYPES = flatten(_types(Config))
