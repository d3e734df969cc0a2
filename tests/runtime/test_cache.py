"""The disk cache: its keys, its size limit, and damaged or unwritable entries."""

import os
import shutil

import numpy as np
import pytest

from tweetlang.runtime import cache
from tweetlang.runtime.cache import Cache, digest

ENTRY = {"values": np.arange(1000)}


def test_an_entry_is_computed_once_for_each_key_and_version_of_the_code(tmp_path, monkeypatch):
    calls = []
    for key in "aab":
        found = Cache(tmp_path).remember(key, lambda: calls.append(1) or ENTRY)
    assert (len(calls), found["values"].tolist()) == (2, list(range(1000)))
    monkeypatch.setattr(cache, "code_version", lambda _: "edited")
    assert Cache(tmp_path).get("a") is None


def test_keys_tell_where_one_part_ends():
    assert digest("ab", "c") != digest("a", "bc")


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-30], lambda data: data.replace(b"\xe7\x03", b"!!")]
)
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    Cache(tmp_path).put("a", ENTRY)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert Cache(tmp_path).get("a") is None


def test_the_least_recently_used_entry_goes_first(tmp_path):
    store = Cache(tmp_path, limit_bytes=20_000)
    store.put("old", ENTRY)
    store.put("used", ENTRY)
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    store.get("used")
    store.put("new", ENTRY)
    assert [store.get(key) is not None for key in ("old", "used", "new")] == [False, True, True]


def test_a_deleted_or_unwritable_cache_still_gives_results(tmp_path):
    store = Cache(tmp_path / "cache")
    store.put("a", ENTRY)
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert store.remember("a", lambda: ENTRY) is ENTRY
