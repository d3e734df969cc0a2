"""Refuse, before any training, the posts and settings from which nothing can be learned.

A post is *learnable* if it has words, is not held out for evaluation, and was not already learned by the
model that the run starts from (`start=`). The *mixture* is the stage that infers each post's language from
the shipped word lists. With it, a run can learn even from posts that have no labels.
"""

import numpy as np

from tweetlang.labels.classes import UNLABELLED
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.languages import ALL, name
from tweetlang.languages.table import is_listed
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import Settings


def has_labels(posts: Posts, labels: Labels) -> bool:
    """Tell whether any post that may be trained on has a label."""
    return bool((labels.values[posts.learnable] != UNLABELLED).any())


def check_posts(posts: Posts) -> None:
    """Refuse posts that no settings could learn from."""
    if not posts.has_words.any():
        raise TweetlangError("None of the posts holds a word, so there is nothing to learn from.")
    # `source` is a fingerprint of these posts, and `memory.sources` has those of the corpora that the model
    # to start from has learned.
    is_repeated = posts.already_learned.any() and not posts.learnable.any()
    if is_repeated or (posts.memory.sources and posts.source in posts.memory.sources):
        raise TweetlangError(
            "The model to start from has learned these very posts, and would count them twice. "
            "Give it newer ones, or start from an earlier model or none."
        )
    if not posts.learnable.any():
        raise TweetlangError("Every post is also a truth post, so none is left to learn from.")
    is_new_language = posts.target not in (ALL, *posts.memory.languages) and not is_listed(posts.target)
    if is_new_language and 1 not in Labels.given(posts).values[posts.learnable]:  # Class 1 is the target.
        raise TweetlangError(
            f"No post is labelled {name(posts.target)}, and no word list is of that language: "
            f"give some examples or words of it, or give some posts the code {posts.target}."
        )


def check_teaches(posts: Posts, labels: Labels, settings: Settings) -> None:
    """Refuse settings that cannot learn from these posts. Without the mixture, labels must vary."""
    if posts.memory.posts and not (settings.mixture.enabled and settings.corrects_lexicon):
        raise TweetlangError("Words and a model to start from need the default mixture, features and loss.")
    found = set(np.unique(labels.values[posts.learnable]).tolist()) - {UNLABELLED}
    if settings.mixture.enabled or len(found) > 1:
        return
    if not found:
        cause = "None of the posts has a language label (if a field holds one, name it with data.label)"
    elif posts.classes.has_target:
        cause = f"{'Every' if 1 in found else 'No'} post is labelled {name(posts.target)}"
    else:
        cause = f"Every post is labelled {name(posts.classes.names[found.pop()])}"
    raise TweetlangError(f"{cause}. With mixture=none, learning needs at least two kinds of label.")
