"""Warn of config keys that the user has set, but that cannot change the model or the corrected labels.

Such a key is *inert*. For example, `authors` is inert if the posts have no authors. A sweep (one `python -m
experiments.run` command) prints these warnings before it trains anything. Each of its configs is a `Variant`,
whose `choices` are the overrides that the user typed.

`tweetlang.settings.inert_keys` has the rules that follow from the settings alone. This module adds the rules
that depend on the inputs and on the posts, and picks out the keys that the user chose. Some rules concern the
*prefilter*, a stage of training that corrects a post's language label by its script or characters.
"""

from collections.abc import Iterator
from dataclasses import asdict

from experiments.run.compose import Variant
from experiments.schema import DEFAULTS, PLANTED, Config, flatten
from tweetlang.labels.corpus_sample import POST_BYTES
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.method import prefilter
from tweetlang.settings import MODEL, inert_keys

# These keys only govern how the work is done. Setting one is normal, so only sweeping one gets a warning.
_OPERATIONAL = ("workers", "rerun", "cache.", "llm.concurrency", "llm.retries", "llm.timeout")
# Values that differ from the key's default, but are filled in automatically or only turn the feature off.
_NO_CHOICE = {"relabel.judge": (MODEL, PLANTED), "prefilter.rule": ("none",)}
_READING = ("data.text", "data.label", "data.id", "data.author", "data.encoding")


def warnings(variants: list[Variant], posts: Posts) -> Iterator[str]:
    """Yield a sentence for each reason why keys that were set in these configs are inert."""
    values = [flatten(asdict(variant.config)) for variant in variants]
    swept = {key for key in DEFAULTS if any(each[key] != values[0][key] for each in values)}
    jobs: dict[tuple[str, str], int] = {}  # for each (keys, reason): how many configs it applies to
    for variant, value in zip(variants, values, strict=True):
        inert = reasons(variant.config, posts)
        chosen = [key for key in inert if _is_chosen(key, variant, value[key], key in swept)]
        # `prefilter=NAME` picks a config file, which sets either `prefilter.chars` or `prefilter.rule`. So
        # typing it counts as setting that key.
        if "prefilter" in variant.choices and inert.keys() >= {"prefilter.rule", "prefilter.chars"}:
            chosen.append("prefilter.chars" if variant.config.prefilter.chars else "prefilter.rule")
        # Keys that are inert for the same reason share one warning.
        for reason in dict.fromkeys(inert[key] for key in chosen):
            keys = ", ".join(sorted({key for key in chosen if inert[key] == reason}))
            jobs[keys, reason] = jobs.get((keys, reason), 0) + 1
    for (keys, reason), count in jobs.items():
        which = " of some jobs" if count < len(variants) else ""
        yield f"{keys} cannot affect the model or the labels{which}: {reason}."
    yield from filter(None, (learner_warning(variant.config) for variant in variants))


def reasons(config: Config, posts: Posts) -> dict[str, str]:
    """Return every key that cannot change the result of this config on these posts, with the reason."""
    idle = prefilter.is_on(config.prefilter) and _why_prefilter_is_idle(config, posts)
    # A corpus is sampled if it exceeds `data.sample_size`. That limit is meant to bound memory, so a long
    # text counts as one more post for every `POST_BYTES` bytes.
    size = len(posts) + posts.texts.str.len_bytes().cast(int).sum() // POST_BYTES
    fits = not config.data.path or size < config.data.sample_size
    rules = [  # (whether it applies, the keys or their prefixes, why)
        (True, _OPERATIONAL, "it only changes how the work is done"),
        (config.data.path, ("data.demo_size",), "data.path replaces the demo"),
        (not config.data.path, _READING, "there is no data.path"),
        (not config.eval.gold, ("eval.text", "eval.label", "eval.encoding"), "there is no eval.gold"),
        (idle, ("prefilter.",), str(idle)),
        (len(posts) <= config.train.most_posts, ("train.most_posts",), "there are fewer posts than that"),
        (fits, ("data.sample_size",), "every post fits in the sample"),
        (not posts.authors.count(), ("authors",), "the posts have no authors"),
        (not posts.codes.count(), ("mixture.code_trust",), "no post has a language code"),
    ]
    found = {key: why for applies, keys, why in rules if applies for key in DEFAULTS if key.startswith(keys)}
    return inert_keys(config) | found


def learner_warning(config: Config) -> str | None:
    """Return a warning if the chosen features or loss force a change of learner, or else None.

    The default learner corrects a *lexicon*, a table of word scores from the mixture model. That needs word
    features and logistic loss. With any others, a linear model is trained from scratch instead.
    """
    if not (config.mixture.enabled and config.mixture.lexicon) or config.corrects_lexicon:
        return None
    what = "The chosen features need" if config.train.loss == "logistic" else "The chosen loss needs"
    return f"{what} the from-scratch learner, so the learner changes too, as with mixture.lexicon=false."


def _is_chosen(key: str, variant: Variant, value: object, is_swept: bool) -> bool:
    """Tell whether the user set this key, on the command line or through a config file."""
    if key.startswith(_OPERATIONAL):
        return is_swept
    return key in variant.choices or value not in (DEFAULTS[key], *_NO_CHOICE.get(key, ()))


def _why_prefilter_is_idle(config: Config, posts: Posts) -> str | None:
    """Run the prefilter, and say why it has no effect on these posts. Return None if it has one."""
    given = Labels.given(posts)
    try:
        filtered, note = prefilter.apply_prefilter(posts, given, config.prefilter)
    except prefilter.NotApplicable as reason:
        return str(reason)
    # `limits` holds the languages that each post may still be in, so equal limits mean no effect. The first
    # clause of the prefilter's note says how many posts its rule matched, and serves as the reason.
    return note.partition(";")[0] if filtered.limits.equals(given.limits) else None
