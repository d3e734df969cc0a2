"""Every choice that shapes a classifier. The defaults here are the default pipeline; conf/ varies them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from difflib import get_close_matches
from typing import Any, get_args, get_type_hints

from tweetlang.languages import ALL, name, resolve
from tweetlang.languages.table import listed_scripts
from tweetlang.runtime.errors import TweetlangError

MODEL = "model"  # As the value of `relabel.judge`, this means that there is no judge.
LLM = "llm"  # This one means the language model of `LlmSettings`.
RETIRED = ("mixture.samples", "mixture.fragments")  # Keys that only old stored configs hold.

_NEEDS_A_JUDGE = "there is no relabel.judge, and the last stage already corrects every disputed label"
_SWITCHED_OFF = {"prefilter": {"rule": "none"}, "mixture": {"enabled": False}, "relabel": {"rounds": 0}}


@dataclass
class FeatureSettings:
    """What a model sees of a text. docs/method.md says what each key does in each learner."""

    min_n: int = 2  # The shortest character n-gram, counting the spaces around a word.
    max_n: int = 4  # The longest, or 0 for none.
    word_weight: float = 4.0  # The weight of a whole word, where an n-gram has 1, or 0 for no words.
    letters_only: bool = True  # If false, digits and punctuation count too. Needs the from-scratch learner.
    fold_scripts: bool = True  # The from-scratch learner merges the letters of scripts foreign to the target.
    presence: bool = False  # If true, features are a set, not counts. Needs the from-scratch learner.
    hashtag_weight: float = 0.625  # The weight of a word in a hashtag, where another has 1; 0 removes them.
    name_weight: float = 0.625  # The same for a capitalised word.
    place_weight: float = 0.125  # The same for a place name, which follows "@ ".

    def check(self) -> None:
        check_range("features.word_weight", self.word_weight, 0, 100)
        check_range("features.max_n", self.max_n, 0 if self.word_weight else 1, 8)
        check_range("features.min_n", self.min_n, 1, self.max_n or 8)
        check_range("features.hashtag_weight", self.hashtag_weight, 0, 1)
        check_range("features.name_weight", self.name_weight, 0.01, 1)
        check_range("features.place_weight", self.place_weight, 0.01, 1)


@dataclass
class PrefilterSettings:
    """The stage that rules a language out for posts by their script or their characters."""

    rule: str = "script"  # "script", "mined" (characters found in the posts) or "none".
    chars: str = ""  # If given, a post with any of these characters is not in the target.
    made_for: str | None = None  # The only target to which `chars` may be applied.
    mined: int = 10  # How many characters the rule "mined" picks.

    def check(self) -> None:
        check_choice("prefilter.rule", self.rule, ["none", "script", "mined"])
        self.chars = "".join(self.chars.split())
        self.made_for = self.made_for and one_language(self.made_for, "prefilter.made_for=")
        check_range("prefilter.mined", self.mined, 1, 1000)


@dataclass
class MixtureSettings:
    """The mixture stage and its lexicon. Its other constants are in `constants.py`."""

    enabled: bool = True
    iterations: int = 4  # Of EM, at least.
    borrowing: float = 0.04  # The prior probability that a word is not of its post's language.
    corpus_share: float = 0.4  # The most weight that the corpus's word counts get against a full word list.
    code_trust: float = 0.7  # The power to which the likelihood of a post's language code is raised.
    evenness: float | None = None  # The weight of the world's mix of languages, where the corpus's has 1.
    lexicon: bool = True  # If true, VW corrects the mixture's lexicon. If false, it learns from scratch.
    vocabulary: int = 500_000  # The most words that the lexicon stores.
    target_weight: float = 2.0  # A factor for the prior probability of the target, if there is one.
    every_language: bool = True  # If false, the model knows only the posts' languages, and is made sooner.

    def check(self) -> None:
        check_range("mixture.iterations", self.iterations, 1, 100)
        check_range("mixture.borrowing", self.borrowing, 0.001, 0.3)
        check_range("mixture.corpus_share", self.corpus_share, 0, 0.95)
        check_range("mixture.code_trust", self.code_trust, 0, 1)
        check_range("mixture.evenness", self.evenness or 0, 0, 100)
        check_range("mixture.vocabulary", self.vocabulary, 1000, 1_000_000)
        check_range("mixture.target_weight", self.target_weight, 0.01, 100)


@dataclass
class RelabelSettings:
    """The rounds, each of which flips labels, asks the judge and trains again."""

    top_k: int = 100  # How many labels a round flips, and how many posts it asks about.
    rounds: int = 3
    judge: str | None = None  # MODEL (the default), LLM, a field of the posts, or file.py:function.
    trust: str = "auto"  # "auto" tests the judge and weighs its answers. "always" takes them as facts.
    ranking: str = "in_sample"  # How the from-scratch learner finds the labels that it disputes.
    folds: int = 3  # For the ranking "out_of_fold".

    def check(self) -> None:
        check_range("relabel.top_k", self.top_k, 0)
        check_range("relabel.rounds", self.rounds, 0, 1000)
        check_choice("relabel.ranking", self.ranking, ["in_sample", "out_of_fold"])
        check_range("relabel.folds", self.folds, 2, 100)
        check_choice("relabel.trust", self.trust, ["auto", "always"])


@dataclass
class LlmSettings:
    """The server that `relabel.judge=llm` asks. Its API key comes from the variable OPENAI_API_KEY."""

    url: str | None = None  # the base of an OpenAI-style API, such as http://localhost:8080/v1
    model: str | None = None
    concurrency: int = 8  # requests at a time
    retries: int = 3  # for each request, after a timeout, a rate limit or a server error
    timeout: float = 60.0  # seconds for each request

    def check(self) -> None:
        if self.url is not None and not re.fullmatch(r"https?://[^\s@?#]+", self.url):
            raise TweetlangError(
                "llm.url must look like https://host/v1, with no password or query, because each run records "
                "it. Put the API key in the environment variable OPENAI_API_KEY."
            )
        check_range("llm.concurrency", self.concurrency, 1, 20)
        check_range("llm.retries", self.retries, 0, 100)
        check_range("llm.timeout", self.timeout, 0.01, 3600)


@dataclass
class TrainSettings:
    """How Vowpal Wabbit (VW) is run."""

    shuffles: int = 4  # The number of models that are averaged. For the correction, they are folds.
    passes: int = 1
    loss: str = "logistic"
    bits: int = 21  # The from-scratch learner hashes features into 2 ** bits weights.
    options: str = "--adaptive --invariant -l 2"  # Further options for VW.
    most_posts: int = 1_000_000  # Of more posts than this, VW learns a random sample.

    def check(self) -> None:
        check_range("train.shuffles", self.shuffles, 1, 1000)
        check_range("train.passes", self.passes, 1, 100)
        check_choice("train.loss", self.loss, ["squared", "logistic", "hinge"])
        check_range("train.bits", self.bits, 8, 24)
        check_range("train.most_posts", self.most_posts, 100)


@dataclass
class Settings:
    """All the settings of one run. docs/sweeps.md describes each key."""

    target: str = "en"
    seed: int = 0
    authors: bool = True  # whether an author's other posts count as evidence for a post's label
    features: FeatureSettings = field(default_factory=FeatureSettings)
    prefilter: PrefilterSettings = field(default_factory=PrefilterSettings)
    mixture: MixtureSettings = field(default_factory=MixtureSettings)
    relabel: RelabelSettings = field(default_factory=RelabelSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)

    @property
    def corrects_lexicon(self) -> bool:
        """Whether VW corrects the mixture's lexicon. If not, it learns the mixture's labels from scratch.

        A lexicon adds up log-odds over words, so it has no place for punctuation, for a set of features
        that spans the whole post, or for another loss.
        """
        words = self.features.letters_only and not self.features.presence
        return self.mixture.lexicon and words and self.train.loss == "logistic"

    def check(self) -> None:
        """Refuse impossible values, and spell `target` the way that posts' codes are spelled."""
        self.target = ALL if self.target.strip().lower() == ALL else one_language(self.target, "target=")
        check_range("seed", self.seed, 0, 2**32 - 1)
        for group in (self.features, self.prefilter, self.mixture, self.relabel, self.train, self.llm):
            group.check()


def inert_keys(settings: Settings) -> dict[str, str]:
    """Return each key that cannot change the final model or labels under these settings, with the reason.

    A sweep prints these before it starts. Whoever adds a key that acts only under some condition adds a rule
    here. The keys that cannot act because of the data are found in `experiments/run/inert.py`.
    """

    def group(name: str, *excepted: str) -> list[str]:
        return [f"{name}.{key}" for key in vars(getattr(settings, name)) if key not in excepted]

    prefilter, relabel = settings.prefilter, settings.relabel
    uses_lexicon, is_all = settings.mixture.enabled and settings.corrects_lexicon, settings.target == ALL
    only_from_scratch = ["features.fold_scripts", "train.bits", "relabel.ranking", "relabel.folds"]
    only_with_words = ["mixture.vocabulary", "mixture.corpus_share"]
    only_with_lexicon = ["mixture.vocabulary", "mixture.target_weight"]
    only_with_lexicon += [] if is_all else ["mixture.evenness", "mixture.every_language"]
    rules = [  # (whether it applies, the keys, why); the first rule that applies gives the reason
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
        (
            uses_lexicon and not settings.features.word_weight,
            only_with_words,
            "features.word_weight=0, so no word is stored",
        ),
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
        inner = (
            f"{name}.{each}"
            for name, part in vars(group).items()
            if is_dataclass(part)
            for each in vars(part)
        )
        nearest = get_close_matches(key, [*vars(group), *inner], n=1, cutoff=0)[0]
        raise TweetlangError(f"There is no setting {prefix}{key}. Did you mean {prefix}{nearest}?")
    usual = getattr(group, key)
    if not is_dataclass(usual):
        kinds = get_args(hint := get_type_hints(type(group))[key]) or (hint,)
        value = value.item() if hasattr(value, "item") else value  # a NumPy number
        value = float(value) if type(value) is int and float in kinds else value
        if rest or type(value) not in kinds:
            raise TweetlangError(
                f"{prefix}{'.'.join(path)}={value!r} is not of the type {kinds[0].__name__}."
            )
        setattr(group, key, value)
    elif rest:
        _assign(usual, f"{key}.", rest, value)
    else:
        named = (
            {"default": {}, "none": _SWITCHED_OFF.get(key)}.get(value) if isinstance(value, str) else value
        )
        named = vars(named) if type(named) is type(usual) else named
        if not isinstance(named, Mapping):
            raise TweetlangError(f"{key}={value!r} is not a dict of settings, such as {vars(usual)}.")
        for each, choice in named.items():
            _assign(usual, f"{key}.", [each], choice)


def one_language(written: str, key: str) -> str:
    """Resolve an option's language. A script, as in hi-Latn, is refused, since all count as one language."""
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


def check_range(key: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        nearest = high if value > high else low
        raise TweetlangError(f"{key}={value} is out of range. The nearest valid value is {nearest}.")


def check_choice(key: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        nearest = get_close_matches(value, choices, n=1, cutoff=0)[0]
        raise TweetlangError(f"{key}={value} is not one of {', '.join(choices)}. Did you mean {nearest}?")
