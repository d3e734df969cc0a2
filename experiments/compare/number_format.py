"""Format scores, differences and p-values, so that the terminal and the pages write them alike.

Accuracy is written as a percentage, with differences in points. F1 is written as a fraction.
"""

from experiments.compare.metrics import Difference, Score


def percent(share: float) -> str:
    return f"{share:.2%}"


def figure(metric: str, value: float) -> str:
    return percent(value) if metric == "accuracy" else f"{value:.3f}"


def change(metric: str, value: float, sign: str = "+") -> str:
    """Format a difference without its unit."""
    return f"{100 * value:{sign}z.2f}" if metric == "accuracy" else f"{value:{sign}z.3f}"


def gap(metric: str, value: float) -> str:
    """Format a difference with its unit."""
    return f"{change(metric, value, '')} {'points' if metric == 'accuracy' else 'of F1'}"


def gap_interval(metric: str, difference: Difference, sign: str = "") -> str:
    return f"{change(metric, difference.low, sign)} to {change(metric, difference.high, sign)}"


def gap_with_interval(metric: str, difference: Difference) -> str:
    return f"{gap(metric, difference.change)} (95% interval {gap_interval(metric, difference)})"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def p_clause(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")


def interval(of: Score) -> str:
    return f"{figure(of.metric, of.low)} to {figure(of.metric, of.high)}"


def score(of: Score) -> str:
    """Format a score as the end of a sentence, such as "is 97.10% accurate (95% interval ...)"."""
    value = f"is {percent(of.value)} accurate" if of.metric == "accuracy" else f"has F1 {of.value:.3f}"
    return f"{value} (95% interval {interval(of)})"
