import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]


def test_the_wheel_holds_the_configs_and_finds_them_from_another_folder(command, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert (site / "tweetlang" / "output" / "page.css").exists()
    assert (site / "experiments" / "review" / "page" / "index.html").exists()
    (site / "experiments" / "conf" / "relabel" / "only_here.yaml").write_text("top_k: 7\n")
    arguments = ["experiment=kelcey2011", "relabel=only_here", "--cfg"]
    done = command("run", *arguments, cwd=tmp_path, env={"PYTHONPATH": str(site)}, check=True)
    assert "top_k: 7" in done.stdout and "shuffles: 10" in done.stdout
