"""The two tie-breakers between runs that score alike: their cost, and their distance from the defaults.

The cost is estimated from the config. Measured time would not do, because it depends on what was cached.
"""

from experiments.records import Run
from experiments.schema import DEFAULTS

LETTERS_PER_POST, WORDS_PER_POST = 80, 15  # typical of a tweet


def cost(run: Run) -> tuple[float, ...]:
    """Return a sort key: verdicts asked, training work per post, model size, and labels that may flip."""

    def number(key: str) -> float:
        return float(run.params.get(key, 0))

    params = run.params
    rounds = number("relabel.rounds") if number("relabel.top_k") else 0
    prefilter = params["prefilter.rule"] != "none" or bool(params["prefilter.chars"])
    mixture = params["mixture.enabled"] == "True"
    folds = number("relabel.folds") - 1 if params.get("relabel.ranking") == "out_of_fold" else 0
    models = number("train.shuffles") * (1 + prefilter + mixture + rounds) + folds * rounds
    passes = models * number("train.passes") + mixture * number("mixture.iterations")
    lengths = max(number("features.max_n") - number("features.min_n") + 1, 0)
    features = lengths * LETTERS_PER_POST + bool(number("features.word_weight")) * WORDS_PER_POST
    words = number("mixture.vocabulary") if mixture and params.get("mixture.lexicon") != "False" else 0
    return run.verdicts, passes * features, words, number("train.bits"), rounds * number("relabel.top_k")


def distance_from_defaults(run: Run) -> int:
    """Count the run's settings that differ from today's defaults, leaving out those that name inputs."""
    keys = (key for key in run.params.keys() & DEFAULTS if not key.startswith(("data.", "eval.")))
    return sum(run.params[key] != str(DEFAULTS[key]) for key in keys)
