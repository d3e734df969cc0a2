"""A registered model, as a Python without the harness meets it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from mlflow_cli import environment

import tweetlang

URI = "models:/tweetlang@production"
TEXTS = ["what a lovely morning it is", "qué mañana tan bonita", "今日は良い天気", "", None]
PYFUNC = f"""
import json, mlflow, pandas
answers = mlflow.pyfunc.load_model({URI!r}).predict(pandas.DataFrame({{"text": {TEXTS!r}}}))
print(json.dumps(answers.to_dict("list")))
"""
NOT_REQUIRED = """tweetlang experiments filelock hydra isal langcodes language_data msgspec
omegaconf openpyxl polars regex seaborn selectolax stream_unzip vowpalwabbit wordfreq"""


def bare(tmp_path):
    """The environment of a Python that has nothing of tweetlang's but the model's requirements."""
    for package in NOT_REQUIRED.split():
        (tmp_path / f"{package}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    return {"PYTHONPATH": str(tmp_path), "MLFLOW_LOGGING_LEVEL": "ERROR"}


def lend_compiled_kernels(folder):
    """Spare the model's copy of the library the compiling, which test_pyfunc.py goes through."""
    library, (copy,) = (
        Path(tweetlang.__file__).parent,
        folder.glob("mlruns/*/models/*/artifacts/artifacts/library/tweetlang"),
    )
    for kernel in library.rglob("*.nb[ci]"):
        lent = copy / kernel.relative_to(library)
        lent.parent.mkdir(exist_ok=True)
        shutil.copy(kernel, lent)


def python(code, cwd, **extra):
    line = [sys.executable, "-c", code]
    done = subprocess.run(line, cwd=cwd, env=environment(**extra), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def own_scores(folder):
    return tweetlang.load(folder / "production").probability(TEXTS).tolist()
