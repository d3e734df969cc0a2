"""Read the input files of a training run, and identify them by hashes of their content.

A *sweep* (one `python -m experiments.run` command) trains a *job* for each of its configs. For each job:

1. `identify` hashes the input files into an `Inputs`. That decides whether a finished run can be reused.
2. `load_study` reads them into a `Study`, which is the corpus split into the posts to learn from and the
   *truth*, the held-out posts whose languages are known. The last study stays in memory for the next job, and
   the parsed posts are cached on disk.

The truth may come from a file of *gold* labels (`eval.gold`), or from *verdicts* on a random sample of the
posts. A verdict is the language that a person has given to a post with `python -m experiments.review`. A
*judge* is a field, function or language model that is asked for such answers during training. Without
`data.path`, the posts are the generated *demo*, whose field `planted` holds their true languages.
"""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from experiments.command import say
from experiments.schema import PLANTED, Config
from tweetlang import TweetlangError, load
from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import Study, prepare
from tweetlang.labels.corpus_sample import bounded_sample
from tweetlang.labels.memory import Memory
from tweetlang.labels.verdicts import load_verdicts, read_verdicts, sample_reach
from tweetlang.method.judges import FieldJudge, Judge, choose_judge, judging_fields
from tweetlang.output.phrases import printable
from tweetlang.reading import Fields, Options, find_files, read_gold, read_posts
from tweetlang.reading.corpus import CorpusReader
from tweetlang.runtime.cache import Cache, code_version, digest
from tweetlang.runtime.progress import Progress

SYNTHETIC = "synthetic demo"

_VERDICT_COLUMNS = ["id", "language", "queue"]  # `queue` is the review page's tab that asked about the post
_NEARLY_ALL = 0.9  # a review sample represents the corpus if it was drawn from this share of its posts

# What the jobs in one process share. The first two are keyed by `Inputs.key`.
_studies: dict[str, Study] = {}  # holds only the last study, for the next job
_is_sample: dict[str, bool] = {}  # whether the corpus was so large that the study holds only a sample of it
_judges: dict[str, Judge | None] = {}


@dataclass(frozen=True)
class Reviews:
    """The user's verdicts as they were when the sweep started. Reviewing may go on while it runs."""

    verdicts: tuple[tuple[str, str, str], ...] = ()  # rows of `_VERDICT_COLUMNS`
    part: str = ""  # "only about N% of the posts" if the review sample covers just a part of them
    ids: tuple[str, ...] = ()  # every post in the reviews file; a sample of a large corpus keeps these


@dataclass(frozen=True)
class Inputs:
    """Everything that a run learns from and is scored on, with a hash in place of each input file."""

    data: str  # a hash of `data.path` and the options for reading it, or of the demo's size
    gold: str | None  # the same for `eval.gold`, if it is set
    reviews: Reviews
    target: str  # the language to recognise, or `all`
    # One hash of the user's labelled examples (`data.examples`), their word lists (`data.words`), and the
    # counts in the existing model that training continues from (`start`).
    taught: str
    sample_size: int  # the most posts to learn from

    @property
    def key(self) -> str:
        """One hash of all the fields."""
        return digest(self)


def identify(config: Config) -> Inputs:
    """Fingerprint the config's inputs. This fails early if a file or the judge is missing."""
    path, gold = config.data.path, config.eval.gold
    data = _data_key(config, _initial_hash(path)) if path else digest(SYNTHETIC, config.data.demo_size)
    gold = gold and _gold_key(config, _initial_hash(gold))
    taught = digest(config.data.examples and _initial_hash(config.data.examples), _memory(config).key)
    inputs = Inputs(data, gold, _reviews(config, data), config.target, taught, config.data.sample_size)
    if config.data.path or config.relabel.judge != PLANTED:
        judge_of(config, inputs)  # so that a wrong name stops the sweep before the store is opened
    return inputs


def judge_of(config: Config, inputs: Inputs) -> Judge | None:
    """Return the config's judge. It is made only once, as that may run a file or read the posts."""
    key = digest(config.relabel.judge, inputs.data, inputs.sample_size, inputs.reviews.ids, config.llm)
    if key not in _judges:
        _judges[key] = choose_judge(config.relabel.judge, partial(_field_judge, config, inputs), config.llm)
    return _judges[key]


def posts_with_judges_field(config: Config, inputs: Inputs) -> pl.DataFrame:
    """Return `text`, and the judge's field as `answer`, from the file that the truth comes from."""
    if gold := config.eval.gold:
        fields = Fields(config.eval.text, config.eval.label, extra=judging_fields(config.relabel.judge))
        posts = read_posts(gold, fields, config.eval.encoding).posts
    else:
        posts, _, _ = _corpus(config, inputs.data, inputs.reviews.ids)
    return posts.select("text", answer=f"field:{config.relabel.judge}").unique("text", keep="first")


def _field_judge(config: Config, inputs: Inputs, name: str) -> Judge:
    """Make a judge that answers from a field of the posts."""
    posts, _, _ = _corpus(config, inputs.data, inputs.reviews.ids)
    if config.data.path:
        return FieldJudge(posts[f"field:{name}"], f"the field {name}")
    if name != PLANTED:
        raise TweetlangError(f"relabel.judge={name}: the demo has no such field. Its judge is {PLANTED}.")
    return FieldJudge(posts[name], "the demo's planted language, which stands in for a person")


def code_fingerprint() -> str:
    """Hash the source code of `experiments` and `tweetlang`, and the versions of the main libraries."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest(code_version(), *(path.read_bytes() for path in sources))[:12]


def load_study(config: Config, inputs: Inputs) -> Study:
    """Read the inputs and set the truth aside, unless the previous job has just done so."""
    if inputs.key not in _studies:
        forget_study()
        _studies[inputs.key] = _prepare(config, inputs)
    return _studies[inputs.key]


def whole_corpus(config: Config, inputs: Inputs, progress: Progress) -> Iterator[pl.DataFrame] | None:
    """Read all the posts again, in parts, for labelling. Return None if the study already holds them all."""

    def parts(path: str) -> Iterator[pl.DataFrame]:
        done = 0
        for part in CorpusReader(path, Options(_fields(config), config.data.encoding)).in_parts(progress):
            yield part
            done += len(part)
            progress(f"labelled {done:,} posts")
        _check_unchanged(path, _data_key(config, content_of(path)) == inputs.data)

    return parts(str(config.data.path)) if _is_sample[inputs.key] else None


def describe_truth(study: Study, inputs: Inputs) -> str:
    """Say in a phrase where the truth comes from."""
    phrases = [study.truth.description, _sampled_part(study, inputs)] if study.truth else ["none"]
    return " of ".join(filter(None, phrases))


def forget_study() -> None:
    """Free the memory of the loaded study."""
    _studies.clear()


def open_cache(config: Config) -> Cache:
    """Open the disk cache that the config names."""
    folder = config.cache.folder
    return Cache(Path(folder).expanduser() if folder else None, int(config.cache.limit_gb * 1024**3))


def content_of(source: str) -> str:
    """Hash the files' bytes and names. The names matter because they form the ids of posts without one."""
    files = find_files(source)
    root = os.path.commonpath([file.parent for file in files])
    hashes = []
    for path in files:
        if not path.is_file():
            raise TweetlangError(f"{path} is not a regular file. Save the posts to one first.")
        with path.open("rb") as file:
            hashes.append((str(path.relative_to(root)), hashlib.file_digest(file, "sha256").hexdigest()))
    return digest(hashes)


# A source's hash as it was when this process first read it, so that all of a sweep's jobs get the same one.
_initial_hash = cache(content_of)


def _prepare(config: Config, inputs: Inputs) -> Study:
    """Read all the inputs into a new study, with notes for the user on what was read."""
    corpus, notes, _is_sample[inputs.key] = _corpus(config, inputs.data, inputs.reviews.ids)
    gold = None
    if path := config.eval.gold:
        found = read_gold(path, Fields(config.eval.text, config.eval.label), config.eval.encoding)
        _check_unchanged(path, _gold_key(config, content_of(path)) == inputs.gold)
        lines = [printable(f"The label is {found.report.label_source}."), *found.report.omissions()]
        gold, notes = found.posts, notes + [f"eval.gold: {line}" for line in lines]
    rows = inputs.reviews.verdicts
    verdicts = pl.DataFrame(rows, _VERDICT_COLUMNS, orient="row") if rows else None
    examples = _labelled("data.examples", config.data.examples) if config.data.examples else None
    with Progress(say, f"finding the words of {len(corpus):,} posts, and the copies of the truth"):
        study = prepare(corpus, config.target, gold, verdicts, examples, _memory(config))
    study.notes = notes + study.notes
    if part := _sampled_part(study, inputs):
        problem = f"Your sample is of {part}, as when posts are added after reviewing"
        advice = "Carry on with python -m experiments.review, which asks about those first."
        study.notes.append(f"{problem}, so its scores may not hold for the others. {advice}")
    return study


def _memory(config: Config) -> Memory:
    """Return the word counts that training starts from: the `start` model's, and the user's word lists."""
    memory = Memory.of(load(config.start)) if config.start else Memory()
    if not config.data.words:
        return memory
    table = _labelled("data.words", config.data.words)
    if len(unnamed := table.filter(pl.col("code").is_null())):
        raise TweetlangError(f"data.words gives no language that is known for {unnamed['text'][0]!r:.60}.")
    return memory.with_words(dict(table.group_by("code", maintain_order=True).agg("text").rows()))


def _labelled(key: str, path: str) -> pl.DataFrame:
    """Read a file of texts with their languages. An error names the config key."""
    try:
        return read_gold(path, keys=None).posts
    except TweetlangError as error:
        raise TweetlangError(f"{key}, which needs the columns text and lang: {error}") from None


def _sampled_part(study: Study, inputs: Inputs) -> str:
    """Return "only about N% of the posts" if the truth is a review sample of just a part of the corpus."""
    return inputs.reviews.part if study.truth and study.truth.source == "reviewed" else ""


def _corpus(config: Config, key: str, reviewed: tuple[str, ...]) -> tuple[pl.DataFrame, list[str], bool]:
    """Return the posts to learn from, sentences on what was read, and whether the posts are only a sample.

    They come from the cache if possible. `key` is the fingerprint of the data. A sample always holds the
    posts whose ids are `reviewed`. If the judge is a field, it is read too, into the column `field:NAME`.
    """
    extra = judging_fields(config.relabel.judge) if config.data.path else ()

    def read() -> dict[str, Any]:
        if path := config.data.path:
            corpus = CorpusReader(path, Options(replace(_fields(config), extra=extra), config.data.encoding))
            posts = bounded_sample(corpus.in_parts(progress), config.data.sample_size, reviewed)
            _check_unchanged(path, _data_key(config, content_of(path)) == key)
            notes = corpus.report.lines()
            if is_sample := len(posts) < corpus.report.posts:
                notes.append(f"Learning from a sample of {len(posts):,} (data.sample_size). All get labels.")
        else:
            posts, is_sample = demo_posts(config.data.demo_size), False
            notes = [f"No data.path, so this is the {SYNTHETIC}: {len(posts):,} generated posts."]
        # The cache stores NumPy arrays, so the table is stored as the bytes of an Arrow file.
        packed = posts.write_ipc(None, compression="lz4").getbuffer()
        return {"posts": np.frombuffer(packed, np.uint8), "notes": np.array(notes), "is_sample": is_sample}

    with Progress(say, "reading the posts") as progress:
        entry = digest("corpus", key, extra, config.data.sample_size, reviewed)
        found = open_cache(config).remember(entry, read)
    return pl.read_ipc(found["posts"].tobytes()), found["notes"].tolist(), bool(found["is_sample"])


def _data_key(config: Config, content: str) -> str:
    """Fingerprint the posts by their files' hash and the options for reading them.

    An unset encoding adds nothing, so that the fingerprints in stored runs and model cards stay valid.
    """
    return digest(content, _fields(config), *filter(None, [config.data.encoding]))


def _gold_key(config: Config, content: str) -> str:
    """Fingerprint the evaluation file, together with any options for reading it."""
    reading = (config.eval.text, config.eval.label, config.eval.encoding)
    return digest(content, reading) if any(reading) else content


def _fields(config: Config) -> Fields:
    data = config.data
    return Fields(text=data.text, label=data.label, id=data.id, author=data.author)


def _reviews(config: Config, data: str) -> Reviews:
    """Read the verdicts that apply to the corpus with this fingerprint."""
    if not config.data.reviews or not (path := Path(config.data.reviews)).exists():
        return Reviews()
    ids = tuple(sorted({each.id for each in read_verdicts(path)}))
    posts, _, _ = _corpus(config, data, ids)
    # `reach` is the share of the posts that the review sample was drawn from. It falls below 1 if posts are
    # added to the corpus after the review.
    verdicts, reach = load_verdicts(path, posts, config.target), sample_reach(path, posts, config.target)
    part = f"only about {max(reach, 0.01):.0%} of the posts" if reach < _NEARLY_ALL else ""
    return Reviews(tuple(sorted(verdicts.select(_VERDICT_COLUMNS).rows())), part, ids)


def _check_unchanged(path: str, unchanged: bool) -> None:
    """Stop if a file's hash after reading differs from its hash at the start of the sweep."""
    if not unchanged:
        raise TweetlangError(f"{path} changed while the sweep ran. If it is still growing, use a copy.")
