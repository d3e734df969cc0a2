"""The review page's Teach queue, which is active learning.

On the review page a person names the languages of posts, and each answer is a *verdict*.
`tweetlang.method.teacher.Teacher` picks the posts that a model is least sure of, and refits after each
verdict. This module runs the refits in a background thread, so that the reviewer never waits for it.
"""

from concurrent.futures import Future, ThreadPoolExecutor, wait

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.languages import name
from tweetlang.method.teacher import Teacher
from tweetlang.output.phrases import counted

_MOST_NAMED = 3  # The most guesses that are shown for a post, and the most changes that `effect` lists.


class TeachQueue:
    """Chooses the next post to ask about, and chooses again as the answers come in.

    `posts` are those that may be asked about. Their columns are `place` (the number by which the page knows a
    post), `key` (its normalised words, which its duplicates share), `text` and `code` (the language label
    that the post came with). `verdicts` are the answers so far, as for `learn`.
    """

    def __init__(self, classifier: Classifier, posts: pl.DataFrame, verdicts: pl.DataFrame) -> None:
        self._teacher = Teacher(classifier, posts["text"], posts["code"])
        # The teacher knows a post by its `row` in this frame, and the page knows it by its `place`.
        self._posts = posts.select("place", "key").with_row_index("row")
        self._background = ThreadPoolExecutor(1)
        self._learning: Future[None] | None = None
        self._answers: dict[int, str] = {}  # The language of each row, as last given to the teacher.
        self.failure: BaseException | None = None  # The exception of the last refit, if it failed.
        self.learn(verdicts)
        # Only this first fit is waited for, so that the first question reflects the earlier answers.
        wait(filter(None, [self._learning]))

    def learn(self, verdicts: pl.DataFrame) -> None:
        """Start refitting in the background on all the verdicts, which have the columns `key` and `language`.

        This does nothing if a refit is still running. The next call will include these verdicts anyway.
        """
        if self._learning:
            if not self._learning.done():
                return
            self.failure = self._learning.exception()
        answers = dict(self._posts.join(verdicts, on="key").select("row", "language").rows())
        if answers != self._answers:
            self._answers, self._learning = answers, self._background.submit(self._teacher.learn, answers)

    def next(self, done: pl.Series) -> pl.Series:
        """Return the place of the most useful post to ask about, in a Series that is empty if none is left.

        `done` holds the keys of the posts that have been answered or skipped.
        """
        skip = self._posts.filter(pl.col("key").is_in(done.implode()))["row"].to_list()
        return self._posts["place"].gather(self._teacher.ask(1, skip=skip))

    def guesses(self, place: int) -> dict[str, float]:
        """Return the probabilities of the post's likeliest languages, in order."""
        row = self._posts["place"].index_of(place)
        ranked = [] if row is None else self._teacher.guesses(row)[:_MOST_NAMED]
        return {code: probability for code, probability in ranked if probability >= 0.01}

    def effect(self) -> str:
        """Describe how the answers so far change the guesses for the posts that were not asked about."""
        if not (changes := self._teacher.changes):
            return "Your answers have not changed the guess for any other post yet."
        commonest = changes.most_common(_MOST_NAMED)
        moves = (f"{count:,} from {name(old)} to {name(new)}" for (old, new), count in commonest)
        rest = ", and more" if len(changes) > _MOST_NAMED else ""
        posts = counted(changes.total(), "other post")
        return f"Your answers change the guess for {posts}: {', '.join(moves)}{rest}."
