"""Fixtures that run the `tweetlang` command."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tweetlang
from tweetlang.cli.main import main
from tweetlang.demo import demo_posts

ENGLISH = "I think that we should take the early train home and have dinner with the family"
SPANISH = "Creo que deberíamos tomar el primer tren a casa y cenar con toda la familia"
YES = json.dumps({"id": 2**63 + 1, "text": ENGLISH, "lang": "en"}).encode()
NO = json.dumps({"id": "b", "text": SPANISH, "lang": "es"}).encode()


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """A model file that was trained to name every language of the demo corpus."""
    path = tmp_path_factory.mktemp("many") / "model.npz"
    quick = {"mixture.vocabulary": 60_000, "relabel.rounds": 0, "train.shuffles": 1}
    posts = demo_posts(2000).select("text", lang="code")
    tweetlang.train(posts, target="all", progress=False, **quick).classifier.save(path)
    return path


@pytest.fixture
def run(tmp_path, monkeypatch, capfdbinary, request):
    """Save files in an empty folder and run the command there. Gives the exit code, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def run(command, files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        name, *arguments = command.split()
        model = [] if name == "inspect" else ["--model", str(request.getfixturevalue("model_folder"))]
        capfdbinary.readouterr()
        code = main([name, *model, *arguments])
        output, messages = capfdbinary.readouterr()
        return code, output, messages.decode()

    return run


@pytest.fixture
def start(model_folder):
    started = []

    def start(name, *arguments, **streams):
        command = [
            sys.executable,
            "-m",
            "tweetlang",
            name,
            "--model",
            str(model_folder),
            *map(str, arguments),
        ]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        started.append(subprocess.Popen(command, bufsize=0, env=environment, **pipes | streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def next_line(process):
    reader = ThreadPoolExecutor(1)
    try:
        return reader.submit(process.stdout.readline).result(timeout=120)
    finally:
        reader.shutdown(wait=False)
