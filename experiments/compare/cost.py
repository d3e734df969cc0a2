"""What a run costs, which settles ties. Measured time cannot: it depends on what was cached."""

from __future__ import annotations

from experiments.records import Run

LETTERS_PER_POST = 80
WORDS_PER_POST = 15


def cost(run: Run) -> tuple[float, ...]:
    """In this order: the judge's verdicts, the work for a post, the model's size, the possible flips."""

    def number(key: str) -> float:
        return float(run.params.get(key, 0))

    params = run.params
    rounds = number("relabel.rounds") if number("relabel.top_k") else 0
    prefilter = params["prefilter.rule"] != "none" or bool(params["prefilter.chars"])
    mixture = params["mixture.enabled"] == "True"
    folds = number("relabel.folds") - 1 if params.get("relabel.ranking") == "out_of_fold" else 0
    models = number("train.shuffles") * (1 + prefilter + mixture + rounds) + folds * rounds
    readings = models * number("train.passes") + mixture * number("mixture.iterations")
    lengths = max(number("features.max_n") - number("features.min_n") + 1, 0)
    features = lengths * LETTERS_PER_POST + bool(number("features.word_weight")) * WORDS_PER_POST
    words = number("mixture.vocabulary") if mixture and params.get("mixture.lexicon") != "False" else 0
    return run.verdicts, readings * features, words, number("train.bits"), rounds * number("relabel.top_k")
