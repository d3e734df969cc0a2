"""The Teach queue: the posts that a round would ask its judge about, chosen anew as the answers come in."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor, wait

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.method.teacher import Teacher

_GUESSES = 3


class TeachQueue:
    """Its teacher learns in the background, so that the reviewer never waits for it."""

    def __init__(self, classifier: Classifier, posts: pl.DataFrame, verdicts: pl.DataFrame) -> None:
        """`posts` are those that may be asked, with `place`, `key`, `text` and `code`."""
        self._teacher = Teacher(classifier, posts["text"], posts["code"])
        self._posts = posts.select("place", "key").with_row_index("row")
        self._background = ThreadPoolExecutor(1)
        self._learning: Future[None] | None = None
        self._answers: dict[int, str] = {}  # as last handed to the teacher
        self.failure: BaseException | None = None  # of its last try
        self.learn(verdicts)
        wait(filter(None, [self._learning]))

    def learn(self, verdicts: pl.DataFrame) -> None:
        """Have the teacher take in a `language` for each `key`, unless it is still busy with earlier ones."""
        if self._learning:
            if not self._learning.done():
                return
            self.failure = self._learning.exception()
        answers = dict(self._posts.join(verdicts, on="key").select("row", "language").rows())
        if answers != self._answers:
            self._answers, self._learning = answers, self._background.submit(self._teacher.learn, answers)

    def next(self, done: pl.Series) -> pl.Series:
        """The place of the post that would teach most, of those whose key is not done; or none."""
        skip = self._posts.filter(pl.col("key").is_in(done.implode()))["row"].to_list()
        return self._posts["place"].gather(self._teacher.ask(1, skip=skip))

    def guesses(self, place: int) -> list[str]:
        row = self._posts["place"].index_of(place)
        return [] if row is None else self._teacher.guesses(row)[:_GUESSES]
