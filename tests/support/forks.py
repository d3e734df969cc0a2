"""Commands as real processes, forked from one that has imported MLflow already, with faults to order."""

import atexit
import ctypes
import multiprocessing
import os
import runpy
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from subprocess import CompletedProcess
from uuid import uuid4

from experiments import OFFLINE, QUIET
from experiments.pin.card import Card

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.support.warm_up"])


@dataclass
class Process:
    process: multiprocessing.Process
    logs: list[Path]  # of standard output and standard error

    def wait(self):
        self.process.join(300)
        done = CompletedProcess([], self.process.exitcode, *(log.read_text() for log in self.logs))
        assert "Traceback" not in done.stdout + done.stderr, done.stderr
        return done

    def finish(self):
        """The exit code and all that it printed."""
        done = self.wait()
        return done.returncode, done.stdout + done.stderr


def begin(folder, *args, module="pin", env=None, before=None):
    """`before` is a function and its arguments, which the process calls first."""
    logs = [folder.parent / f"{uuid4().hex}.{stream}" for stream in ("out", "err")]
    process = FORKS.Process(target=_command, args=(folder, module, args, env or {}, before, logs))
    process.start()
    return Process(process, logs)


def forked(module, *args, cwd, env=None, check=False):
    """Like the `command` fixture, without the seconds that imports take. Not for tests of start-up."""
    done = begin(cwd, *args, module=module, env=env).wait()
    assert not check or done.returncode == 0, done.stderr
    return done


def succeeds(folder, *args, **options):
    code, output = begin(folder, *args, **options).finish()
    assert code == 0, output
    return output


def refused(folder, *args, **options):
    """The line of error that the command ends with."""
    code, output = begin(folder, *args, **options).finish()
    assert code == 1, output
    assert output.splitlines()[-1].startswith("error: ")
    return output.splitlines()[-1]


def after(function, action, *arguments):
    """Call `action` as soon as the function with this dotted name has returned."""
    module, _, name = function.rpartition(".")
    original = getattr(import_module(module), name)

    def wrapped(*args):
        result = original(*args)
        action(*arguments)
        return result

    setattr(sys.modules[module], name, wrapped)


def obey_permissions():
    """Root writes anywhere until it gives up its capabilities."""
    if os.geteuid() == 0:
        version_3 = 0x20080522
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()) == 0


def pinned(folder):
    """The name of the run in ./production, after checking that it loads and that the alias agrees."""
    import tweetlang

    card = Card.read(folder / "production")
    assert tweetlang.load(folder / "production").target == card.target
    aliased = """SELECT value FROM registered_model_aliases JOIN model_version_tags USING (name, version)
        WHERE name = 'tweetlang' AND alias = 'production' AND key = 'pinned_run'"""
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        assert database.execute(aliased).fetchall() == [(card.run_id,)]
    return card.run_name


def _command(folder, module, args, env, before, logs):
    for descriptor, log in enumerate(logs, 1):
        with log.open("a") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(folder)
    tempfile.tempdir = str(folder.parent)
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]
    os.environ.update(QUIET | env | OFFLINE)
    if before:
        before[0](*before[1:])
    sys.argv = [module, *map(str, args)]
    atexit._clear()  # a forked process runs none by itself; the command's own must run
    try:
        runpy.run_module(f"experiments.{module}", run_name="__main__")
    finally:
        atexit._run_exitfuncs()
