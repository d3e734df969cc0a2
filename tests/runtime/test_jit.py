"""The disk cache of compiled kernels."""

import numba

from tweetlang.runtime.jit import compiled


def double(number):
    return 2 * number


def test_two_processes_that_compile_at_once_do_not_overwrite_each_others_code(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "", raising=False)
    assert compiled(double)(2) == 4
    (index,) = tmp_path.rglob("*.nbi")
    # The second process does not see the first one's index, which is the last thing to be written.
    first_index = index.read_bytes()
    index.unlink()
    assert compiled(double)(0.25) == 0.5
    index.write_bytes(first_index)

    later = compiled(double)
    assert (later(2), later(0.25)) == (4, 0.5)
    assert sum(later.stats.cache_hits.values()) == 1
