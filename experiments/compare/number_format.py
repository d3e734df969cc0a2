"""How scores, differences and p-values are written."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from experiments.compare.metrics import Difference, Score


def percent(share: float) -> str:
    return f"{share:.2%}"


def figure(metric: str, value: float) -> str:
    return percent(value) if metric == "accuracy" else f"{value:.3f}"


def change(metric: str, value: float, sign: str = "+") -> str:
    """A difference, without its unit."""
    return f"{100 * value:{sign}z.2f}" if metric == "accuracy" else f"{value:{sign}z.3f}"


def gap(metric: str, value: float) -> str:
    return f"{change(metric, value, '')} {'points' if metric == 'accuracy' else 'of F1'}"


def gap_interval(metric: str, difference: Difference, sign: str = "") -> str:
    return f"{change(metric, difference.low, sign)} to {change(metric, difference.high, sign)}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def p_clause(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")


def interval(of: Score) -> str:
    return f"{figure(of.metric, of.low)} to {figure(of.metric, of.high)}"


def score(of: Score) -> str:
    value = (
        f"{percent(of.value)} accurate" if of.metric == "accuracy" else f"F1 {figure(of.metric, of.value)}"
    )
    return f"{value} (95% interval {interval(of)})"
