"""What a config costs, which settles ties. Measured time cannot: it depends on what was cached."""

from __future__ import annotations

from collections.abc import Mapping

from tweetlang.settings import Settings

NOMINAL_POSTS = 100_000
LETTERS_PER_POST = 80
WORDS_PER_POST = 15


def cost(params: Mapping[str, str]) -> tuple[float, ...]:
    """In this order: the features that VW reads, the model's size, and the labels that may be flipped."""

    def number(key: str) -> float:
        return float(params.get(key, 0))

    rounds = number("relabel.rounds") if number("relabel.top_k") else 0
    prefilter = params.get("prefilter.rule", "none") != "none" or bool(params.get("prefilter.chars"))
    mixture = params.get("mixture.enabled") == "True"
    folds = number("relabel.folds") if params.get("relabel.ranking") == "out_of_fold" else 0

    lexicon = mixture and _corrects_lexicon(params)
    added_texts = 0 if lexicon else number("mixture.samples") + number("mixture.fragments")
    models_on_posts = number("train.shuffles") * (1 + prefilter)
    models_with_samples = number("train.shuffles") * (mixture + rounds) + max(folds - 1, 0) * rounds
    examples = models_on_posts * NOMINAL_POSTS
    examples += models_with_samples * (NOMINAL_POSTS + mixture * added_texts)
    examples += mixture * number("mixture.iterations") * NOMINAL_POSTS
    lengths = max(number("features.max_n") - number("features.min_n") + 1, 0)
    features = lengths * LETTERS_PER_POST + bool(number("features.word_weight")) * WORDS_PER_POST
    return (
        examples * number("train.passes") * features,
        lexicon * number("mixture.vocabulary"),
        number("train.bits"),
        rounds * number("relabel.top_k"),
    )


def _corrects_lexicon(params: Mapping[str, str]) -> bool:
    settings = Settings()
    settings.mixture.lexicon = params.get("mixture.lexicon") == "True"  # format 1 has none
    settings.features.letters_only = params["features.letters_only"] == "True"
    settings.features.presence = params["features.presence"] == "True"
    settings.features.word_weight = float(params["features.word_weight"])
    settings.train.loss = params["train.loss"]
    return settings.corrects_lexicon
