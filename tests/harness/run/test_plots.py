import polars as pl

from experiments.plots import shares_by_code
from experiments.run.job import write_tables


def test_each_row_of_a_heat_map_has_its_own_language_however_rare():
    others = [("en", f"x{number}", 100) for number in range(30)]
    rows = [*others, ("en", "en", 7000), ("gl", "gl", 1), ("gl", "en", 3), ("eu", "en", 2)]
    shares = shares_by_code(pl.DataFrame(rows, ["code", "language", "posts"], orient="row"))
    assert list(shares.columns[:3]) == ["en", "gl", "eu"] and len(shares.columns) == 19
    assert shares.loc["gl (4)", ["en", "gl", "…"]].tolist() == [75, 25, 0]
    assert shares.sum(axis=1).round(9).tolist() == [100] * 3


def test_a_table_for_people_is_rounded_and_runs_no_formula(tmp_path):
    table = pl.DataFrame({"label": "en", "text": ["@ann hi", "=1+1"], "lead": 1 / 3, "id": ["1", "2"]})
    write_tables({"worst_errors.csv": table}, tmp_path)
    lines = (tmp_path / "worst_errors.csv").read_text("utf-8").splitlines()
    assert lines == ["label,text,lead,id", "en,\u00a0@ann hi,0.3333,1", "en,\u00a0=1+1,0.3333,2"]
