"""Prepare the recipes of docs/engines.md for running, and check what they wrote."""

import re
from pathlib import Path

import polars as pl

import tweetlang
from tweetlang.demo import demo_posts

PAGE = Path(__file__).parents[2] / "docs" / "engines.md"


def recipe(engine, folder):
    """Write posts to `folder`, and return the engine's code from the page, with `folder` as its /data."""
    texts = pl.concat([demo_posts(2000)["text"], pl.Series([None, "", "1234"])])
    (folder / "posts").mkdir()
    for number, part in enumerate(texts.to_frame("text").with_row_index("id").iter_slices(260)):
        part.cast({"id": pl.Int64}).write_parquet(folder / "posts" / f"{number}.parquet")
    code = re.search(rf"^## {engine}\n\n```python\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)[1]
    return code.replace("/data/", f"{folder}/")


def check_output(folder, model):
    """Check that every post was written once, with the answer that the model gives directly."""
    posts, labelled = (
        pl.read_parquet(folder / each / "*.parquet").sort("id") for each in ("posts", "labelled")
    )
    assert labelled.drop("language").equals(posts)
    assert (
        labelled["language"].fill_null("und").to_list()
        == tweetlang.load(model).detect(posts["text"]).tolist()
    )
    assert labelled["language"].n_unique() > 1
