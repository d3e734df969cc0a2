import polars as pl
import pytest

from tweetlang.labels.corpus_sample import POST_BYTES, bounded_sample

ROW = pl.int_range(pl.len())


@pytest.fixture(scope="module")
def corpus():
    """Each of 2,000 authors has ten posts, spread through the corpus. Five of the authors use a rare code."""
    author = pl.int_range(20_000) % 2000
    code = (
        pl.when(author < 5)
        .then(pl.lit("gl"))
        .when(author % 4 == 0)
        .then(pl.lit("es"))
        .otherwise(pl.lit("en"))
    )
    return pl.select(id=pl.int_range(20_000).cast(str), text=pl.lit("hi"), author=author.cast(str), code=code)


def test_a_corpus_that_fits_is_kept_as_it_is(corpus):
    assert bounded_sample(corpus.iter_slices(700), len(corpus)).equals(corpus)
    assert len(bounded_sample(corpus.iter_slices(700), len(corpus) - 1)) == len(corpus) - 1


def test_a_sample_keeps_the_order_the_rare_codes_whole_authors_and_the_wanted_posts(corpus):
    wanted = ["17", "9001", "19999"]
    sample = bounded_sample(corpus.iter_slices(700), 2000, wanted)
    assert len(sample) == 2000 and sample.equals(corpus.filter(pl.col("id").is_in(sample["id"].implode())))
    assert set(wanted) <= set(sample["id"]) and len(sample.filter(code="gl")) == 50
    assert (sample["author"].value_counts()["count"] == 10).mean() > 0.95
    assert len(sample.filter(code="es")) == pytest.approx(500, abs=120)


def test_a_prolific_author_fills_the_sample_only_if_nobody_else_can(corpus, monkeypatch):
    monkeypatch.setattr("tweetlang.labels.corpus_sample.POSTS_PER_AUTHOR", 20)
    bots = corpus.with_columns(author=pl.when(ROW % 2 == 0).then((ROW % 40).cast(str)).otherwise("id"))
    bots = bots.with_columns(code=pl.lit("en"))
    assert bounded_sample(bots.iter_slices(700), 5000)["author"].value_counts()["count"].max() == 20
    assert len(bounded_sample(corpus.with_columns(author=pl.lit("me")).iter_slices(700), 5000)) == 5000


def test_long_texts_count_by_their_size(corpus):
    long = corpus.head(500).with_columns(text=pl.lit("x" * 9 * POST_BYTES))
    assert len(bounded_sample(long.iter_slices(100), 1000)) == 100
