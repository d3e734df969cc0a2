"""The settings that shape a classifier, with their defaults and their limits.

`tweetlang.train` takes them as arguments, and the Hydra configs in conf/ vary them. They are grouped by the
stage of training that they govern, and docs/sweeps.md describes each key. These terms recur:

- The *target* is the one language to recognise, or "all".
- A post's *code* is the language field that it came with, which is a noisy label.
- The *mixture* is a mixture model that infers each post's language from its words and its code. It starts
  from word frequency lists that ship with the package, and adds the word counts of the training posts (the
  *corpus*). It is compiled into the *lexicon*, a table of each word's evidence for each language.
- Vowpal Wabbit (VW) then learns a *correction* to the lexicon. The *from-scratch learner* is the alternative:
  a linear model of hashed n-grams that does not use the lexicon.
- A *judge* answers questions about doubtful posts. It is a field, a function or a language model.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from difflib import get_close_matches
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from tweetlang.languages import ALL, name, resolve
from tweetlang.languages.table import listed_scripts
from tweetlang.runtime.errors import TweetlangError

MODEL = "model"  # As the value of `relabel.judge`, this means that there is no judge.
LLM = "llm"  # This one means the language model of `LlmSettings`.
RETIRED = ("mixture.samples", "mixture.fragments")  # Keys that no longer exist, but occur in stored configs.

_NEEDS_A_JUDGE = "there is no relabel.judge, and the last stage already corrects every disputed label"
_SWITCHED_OFF = {"prefilter": {"rule": "none"}, "mixture": {"enabled": False}, "relabel": {"rounds": 0}}


class Range(NamedTuple):
    """The valid values of a number, ends included. A string's valid values are given as a plain tuple."""

    low: float
    high: float = math.inf


@dataclass
class FeatureSettings:
    """What a model sees of a text. docs/method.md says what each key does in each learner."""

    min_n: int = 2  # The shortest character n-gram, counting the spaces around a word.
    max_n: int = 4  # The longest, or 0 for none.
    # The weight of a whole-word feature, relative to a character n-gram. 0 turns word features off.
    word_weight: Annotated[float, Range(0, 100)] = 4.0
    # If false, digits and punctuation are features too, which selects the from-scratch learner.
    letters_only: bool = True
    # If true, the from-scratch learner treats all letters of a script that the target does not use as one.
    fold_scripts: bool = True
    presence: bool = False  # If true, features are binary, not counts. This selects the from-scratch learner.
    # The weight of a word in a hashtag, relative to an ordinary word. 0 removes hashtags.
    hashtag_weight: Annotated[float, Range(0, 1)] = 0.625
    name_weight: Annotated[float, Range(0.01, 1)] = 0.625  # The same for a capitalised word.
    place_weight: Annotated[float, Range(0.01, 1)] = 0.125  # The same for a place, as in "@ Hyde Park".

    def check(self) -> None:
        """Refuse impossible values. The limits of the n-gram lengths depend on the other keys."""
        check_limits(self, "features.")
        check_range("features.max_n", self.max_n, 0 if self.word_weight else 1, 8)
        check_range("features.min_n", self.min_n, 1, self.max_n or 8)


@dataclass
class PrefilterSettings:
    """The stage that rules a language out for posts by their script or their characters.

    By the rule "script", for example, a post that is mostly in Cyrillic is not English. The rule "mined"
    finds letters that are rare in the posts labelled as the target, and rules out posts that contain them.
    """

    rule: Annotated[str, ("none", "script", "mined")] = "script"
    chars: str = ""  # If given, a post with any of these characters is not in the target.
    made_for: str | None = None  # The language that `chars` was chosen for. It rules out no other language.
    mined: Annotated[int, Range(1, 1000)] = 10  # How many characters the rule "mined" picks.

    def check(self) -> None:
        """Drop any spaces from `chars`, and resolve the language in `made_for`."""
        self.chars = "".join(self.chars.split())
        self.made_for = self.made_for and one_language(self.made_for, "prefilter.made_for=")


@dataclass
class MixtureSettings:
    """The mixture stage and its lexicon. The constants that users do not set are in `tweetlang.constants`."""

    enabled: bool = True
    iterations: Annotated[int, Range(1, 100)] = 4  # The fewest iterations of expectation-maximisation.
    # The prior probability that a word is not of its post's language.
    borrowing: Annotated[float, Range(0.001, 0.3)] = 0.04
    # A language's word frequencies are interpolated between its word list and the corpus's counts. This is
    # the largest weight that the corpus can get, for a language whose list covers most of its running words.
    corpus_share: Annotated[float, Range(0, 0.95)] = 0.4
    # The power to which the likelihood of a post's language code is raised.
    code_trust: Annotated[float, Range(0, 1)] = 0.7
    # The classifier's language prior is a weighted mean of the corpus's shares, with weight 1, and worldwide
    # shares, with this weight. None takes a default that depends on the target.
    evenness: Annotated[float | None, Range(0, 100)] = None
    lexicon: bool = True  # If true, VW corrects the mixture's lexicon. If false, it learns from scratch.
    vocabulary: Annotated[int, Range(1000, 1_000_000)] = 500_000  # The most words that the lexicon stores.
    # A factor for the prior probability of the target, if there is one.
    target_weight: Annotated[float, Range(0.01, 100)] = 2.0
    every_language: bool = True  # If false, the model knows only the corpus's languages, and builds faster.


@dataclass
class RelabelSettings:
    """The rounds of relabelling.

    Each round *flips* (replaces) the labels that the model contradicts most confidently, asks the judge about
    doubtful posts, and trains again.
    """

    top_k: Annotated[int, Range(0)] = 100  # How many labels a round flips, and how many posts it asks about.
    rounds: Annotated[int, Range(0, 1000)] = 3
    judge: str | None = None  # MODEL (the default), LLM, a field of the posts, or file.py:function.
    # "auto" tests the judge and weighs its answers. "always" takes them as facts.
    trust: Annotated[str, ("auto", "always")] = "auto"
    # Whether the from-scratch learner picks the labels to flip by in-sample or cross-validated predictions.
    ranking: Annotated[str, ("in_sample", "out_of_fold")] = "in_sample"
    folds: Annotated[int, Range(2, 100)] = 3  # For the ranking "out_of_fold".


@dataclass
class LlmSettings:
    """The server that `relabel.judge=llm` asks. Its API key comes from the variable OPENAI_API_KEY."""

    url: str | None = None  # The base of an OpenAI-style API, such as http://localhost:8080/v1.
    model: str | None = None
    concurrency: Annotated[int, Range(1, 20)] = 8  # Requests at a time.
    retries: Annotated[int, Range(0, 100)] = 3  # After a timeout, a rate limit or a server error.
    timeout: Annotated[float, Range(0.01, 3600)] = 60.0  # Seconds for each request.

    def check(self) -> None:
        """Refuse a URL that could hold a secret."""
        if self.url is not None and not re.fullmatch(r"https?://[^\s@?#]+", self.url):
            raise TweetlangError(
                "llm.url must look like https://host/v1, with no password or query, because each run records "
                "it. Put the API key in the environment variable OPENAI_API_KEY."
            )


@dataclass
class TrainSettings:
    """How Vowpal Wabbit (VW) is run."""

    # The number of models that are trained and averaged. The from-scratch learner gives each a different
    # shuffle of the posts. For the correction, this is the number of cross-validation folds (at least 3).
    shuffles: Annotated[int, Range(1, 1000)] = 4
    passes: Annotated[int, Range(1, 100)] = 1
    loss: Annotated[str, ("squared", "logistic", "hinge")] = "logistic"
    # The from-scratch learner hashes features into 2 ** bits weights.
    bits: Annotated[int, Range(8, 24)] = 21
    options: str = "--adaptive --invariant -l 2"  # Further options for VW.
    most_posts: Annotated[int, Range(100)] = 1_000_000  # VW trains on a random sample of at most this size.


@dataclass
class Settings:
    """All the settings of one run. docs/sweeps.md describes each key."""

    target: str = "en"
    seed: Annotated[int, Range(0, 2**32 - 1)] = 0
    authors: bool = True  # Whether an author's other posts count as evidence for a post's label.
    features: FeatureSettings = field(default_factory=FeatureSettings)
    prefilter: PrefilterSettings = field(default_factory=PrefilterSettings)
    mixture: MixtureSettings = field(default_factory=MixtureSettings)
    relabel: RelabelSettings = field(default_factory=RelabelSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)

    @property
    def corrects_lexicon(self) -> bool:
        """Whether VW corrects the mixture's lexicon. If not, it learns the mixture's labels from scratch.

        A lexicon scores a post by adding up the log-odds of its words. So it cannot represent punctuation
        features, features that count once per post (`presence`), or any loss but the logistic one.
        """
        words = self.features.letters_only and not self.features.presence
        return self.mixture.lexicon and words and self.train.loss == "logistic"

    def check(self) -> None:
        """Refuse impossible values, and normalise `target` to a language code, as "English" to "en"."""
        self.target = ALL if self.target.strip().lower() == ALL else one_language(self.target, "target=")
        check_limits(self)
        for group in self.features, self.prefilter, self.llm:
            group.check()


def inert_keys(settings: Settings) -> dict[str, str]:
    """Return each key that cannot change the final model or labels under these settings, with the reason.

    A hyperparameter sweep prints these before it starts. A new key that has an effect only under some
    condition needs a rule here. `experiments/run/inert.py` finds the keys that the data makes ineffective.
    """

    def group(name: str, *excepted: str) -> list[str]:
        return [f"{name}.{key}" for key in vars(getattr(settings, name)) if key not in excepted]

    prefilter, relabel = settings.prefilter, settings.relabel
    uses_lexicon, is_all = settings.mixture.enabled and settings.corrects_lexicon, settings.target == ALL
    only_from_scratch = ["features.fold_scripts", "train.bits", "relabel.ranking", "relabel.folds"]
    only_with_words, has_words = ["mixture.vocabulary", "mixture.corpus_share"], settings.features.word_weight
    only_with_lexicon = ["mixture.vocabulary", "mixture.target_weight"]
    only_with_lexicon += [] if is_all else ["mixture.evenness", "mixture.every_language"]
    rules = [  # Each rule is a condition, its keys and a reason. The first that applies gives the reason.
        (not settings.mixture.enabled, group("mixture", "enabled"), "the mixture is switched off"),
        (not relabel.rounds, group("relabel", "rounds"), "relabel.rounds=0, so there are no rounds"),
        (not relabel.top_k, group("relabel", "top_k"), "relabel.top_k=0, so there are no rounds"),
        (not uses_lexicon, ["authors"], "the from-scratch learner does not use authors"),
        (relabel.judge == MODEL, ["relabel.trust"], "there is no judge"),
        (relabel.judge == MODEL and uses_lexicon, ["relabel.top_k", "relabel.rounds"], _NEEDS_A_JUDGE),
        (relabel.judge != LLM, group("llm"), "only relabel.judge=llm uses it"),
        (True, group("llm", "url", "model"), "it changes how the server is asked, and not its answers"),
        (uses_lexicon, only_from_scratch, "only the from-scratch learner (mixture.lexicon=false) uses it"),
        (not uses_lexicon, only_with_lexicon, "the from-scratch learner does not use the mixture's lexicon"),
        (is_all, ["mixture.target_weight", "features.fold_scripts"], "it applies to one target, not to all"),
        (relabel.ranking == "in_sample", ["relabel.folds"], "only relabel.ranking=out_of_fold uses it"),
        (not settings.features.max_n, ["features.min_n"], "features.max_n=0, so there are no n-grams"),
        (uses_lexicon and not has_words, only_with_words, "features.word_weight=0, so no word is stored"),
        (prefilter.chars, ["prefilter.rule", "prefilter.mined"], "prefilter.chars replaces the rule"),
        (not prefilter.chars, ["prefilter.made_for"], "it applies to prefilter.chars, which is empty"),
        (prefilter.rule != "mined", ["prefilter.mined"], "only prefilter.rule=mined uses it"),
    ]
    return {key: reason for applies, keys, reason in reversed(rules) if applies for key in keys}


def settings_from(choices: Mapping[str, Any]) -> Settings:
    """Make settings from keys such as `relabel` (with a dict), `relabel__top_k` or `relabel.top_k`."""
    settings = Settings()
    for key, value in choices.items():
        _assign(settings, "", key.replace("__", ".").split("."), value)
    settings.check()
    return settings


def _assign(group: Any, prefix: str, path: list[str], value: Any) -> None:
    """Set the key at `path` within a group of settings, after checking its name and type."""
    key, *rest = path
    if key not in vars(group):
        groups = {name: vars(part) for name, part in vars(group).items() if is_dataclass(part)}
        inner = (f"{name}.{each}" for name in groups for each in groups[name])
        nearest = get_close_matches(key, [*vars(group), *inner], n=1, cutoff=0)[0]
        raise TweetlangError(f"There is no setting {prefix}{key}. Did you mean {prefix}{nearest}?")
    usual = getattr(group, key)
    if not is_dataclass(usual):
        kinds = get_args(hint := get_type_hints(type(group))[key]) or (hint,)
        value = value.item() if hasattr(value, "item") else value  # This unwraps a NumPy number.
        value = float(value) if type(value) is int and float in kinds else value
        if rest or type(value) not in kinds:
            whole_key = prefix + ".".join(path)
            raise TweetlangError(f"{whole_key}={value!r} is not of the type {kinds[0].__name__}.")
        setattr(group, key, value)
    elif rest:
        _assign(usual, f"{key}.", rest, value)
    else:
        # A whole group is given as "default", "none", an instance of its class, or a dict of some keys.
        presets = {"default": {}, "none": _SWITCHED_OFF.get(key)}
        named = presets.get(value) if isinstance(value, str) else value
        named = vars(named) if type(named) is type(usual) else named
        if not isinstance(named, Mapping):
            raise TweetlangError(f"{key}={value!r} is not a dict of settings, such as {vars(usual)}.")
        for each, choice in named.items():
            _assign(usual, f"{key}.", [each], choice)


def one_language(written: str, key: str) -> str:
    """Return the code of the language that an option names. Errors begin with `key`, such as "target=".

    A tag that picks one of a language's scripts, such as `hi-Latn`, is refused. A language counts as one in
    all its scripts, so the restriction could not be honoured.
    """
    try:
        code = resolve(written)
    except TweetlangError as error:
        raise TweetlangError(f"{key}{error}") from None
    names_script = re.match(r"[a-z]{2,3}[-_][a-z]{4}(?![a-z])|zh[-_]", written.strip().lower())
    if names_script and (code == "zh" or len(listed_scripts(code)) > 1):
        raise TweetlangError(
            f"{key}{written} names a script, but {name(code)} counts as one language in all its scripts. "
            f"Use {key}{code}."
        )
    return code


def check_limits(group: Any, prefix: str = "") -> None:
    """Check each key of a group of settings, and of the groups within it, against its annotated limits."""
    for key, hint in get_type_hints(type(group), include_extras=True).items():
        value, limits = getattr(group, key), getattr(hint, "__metadata__", [None])[0]
        if is_dataclass(value):
            check_limits(value, f"{key}.")
        elif isinstance(limits, Range) and value is not None:
            check_range(prefix + key, value, *limits)
        elif limits and isinstance(value, str) and value not in limits:
            advice = f"Did you mean {get_close_matches(value, limits, n=1, cutoff=0)[0]}?"
            raise TweetlangError(f"{prefix}{key}={value} is not one of {', '.join(limits)}. {advice}")


def check_range(key: str, value: float, low: float, high: float = math.inf) -> None:
    """Raise an error that names the key if the value is not from `low` to `high`."""
    if not low <= value <= high:
        nearest = high if value > high else low
        raise TweetlangError(f"{key}={value} is out of range. The nearest valid value is {nearest}.")
