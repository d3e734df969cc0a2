"""Convert whatever a judge returned into language codes.

A *judge* is a field, function or language model that is asked which language some posts are in. It may answer
with a code, a language's name, a negation such as `not-pt`, or yes and no about the run's target language.
Anything else is an abstention. Each answer becomes a *claim*, which is a code such as `pt` or a negation.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from tweetlang.languages import ALL, NOT, UNKNOWN, is_obscure, normalise
from tweetlang.method.judge_errors import JudgeError

# FALSE is a negative answer beyond doubt. NO is kept apart from it, because "no" is also Norwegian's code.
YES, NO, FALSE = "yes", "no", "false"

_YES_OR_NO = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0"], YES),
    **dict.fromkeys(["n", "false", "0", "0.0"], FALSE),
    NO: NO,
}
_NO_LANGUAGE = {UNKNOWN, "zxx", "mul", "un", "unk", "unknown", "other", "no language"}
_MISSING = {"", "none", "null", "nan", "na", "<na>"}


class Answers(NamedTuple):
    """A judge's answers, as the method uses them."""

    claims: list[str | None]  # For each post: a code, `not-` and a code, or None for an abstention.

    @property
    def abstentions(self) -> int:
        """The number of posts for which the judge named nothing."""
        return self.claims.count(None)


def canonical(answer: object) -> str | None:
    """Return the answer as a claim, `YES`, `NO`, `FALSE` or ``und``, or None if it is none of those."""
    text = str(answer).strip(" \t\r\n\"'`*.!")
    if text.lower() in _NO_LANGUAGE:
        return UNKNOWN
    if text.lower() in _MISSING:
        return None
    return _YES_OR_NO.get(text.lower()) or (normalise(text) if isinstance(answer, str) else None)


def is_doubtful(answer: str | None) -> bool:
    """Tell whether a canonical answer may be an ordinary word.

    Most three-letter words, such as "err", are also the code of some very small language.
    """
    return answer not in (None, UNKNOWN, YES, FALSE) and is_obscure(str(answer))


def interpret(given: Sequence[object], target: str, expected: Container[str] | None = None) -> Answers:
    """Interpret all of a judge's answers together, since "no" is Norwegian unless the judge says yes too.

    If `expected` is given, an answer that may be an ordinary word counts only if it is among those codes.

    Raises
    ------
    JudgeError
        If most of the answers name no language, or if they are yes and no and there is no single target.
    """
    read = [canonical(each) for each in given]
    if expected is not None:
        stray = {each for each in read if is_doubtful(each) and str(each).removeprefix(NOT) not in expected}
        read = [None if each in stray else each for each in read]
    # `stated` holds the answers that say something. `unreadable` holds the raw answers that could not be
    # understood, apart from those that are plainly empty.
    stated = [each for each in read if each not in (None, UNKNOWN)]
    unread = (each for each, claim in zip(given, read, strict=True) if claim is None)
    unreadable = [each for each in unread if str(each).strip().lower() not in _MISSING]
    if 2 * len(unreadable) > len(given):
        problem = f"{len(unreadable):,} of the judge's {len(given):,} answers name no language"
        advice = "It should answer with codes, such as gl or not-gl."
        raise JudgeError(problem, f"such as {unreadable[0]!r}", advice)

    # The judge is taken to answer yes or no if it ever says `YES` or `FALSE`, or if it says nothing but "no"
    # about one target other than Norwegian. With target=all, yes and no mean nothing: it is an error if they
    # are most of the answers, and otherwise `YES` and `FALSE` are abstentions and "no" is Norwegian.
    is_binary = YES in stated or FALSE in stated or (set(stated) == {NO} and target not in (ALL, NO))
    meanings: dict[str | None, str | None] = {UNKNOWN: None}
    if is_binary and target != ALL:
        # If the target is Norwegian, "no" denies it only if the judge says yes more than it names codes.
        denies = target != NO or stated.count(YES) > sum(each not in (YES, NO, FALSE) for each in stated)
        meanings |= {YES: target, NO: NOT + target if denies else NO, FALSE: NOT + target}
    elif is_binary and 2 * sum(each in (YES, NO, FALSE) for each in stated) > len(stated):
        problem = "The judge answers yes or no, which needs one target language, such as target=gl"
        raise JudgeError(problem, advice="With target=all it must name each post's language.")
    else:
        meanings |= {YES: None, FALSE: None}
    return Answers([meanings.get(each, each) for each in read])
