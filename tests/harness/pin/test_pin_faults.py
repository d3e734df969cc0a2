import resource
import signal
import threading

import pytest
from forks import after, begin, obey_permissions, pinned, refused, succeeds

import tweetlang
from experiments.pin import folder as pin_folder
from experiments.pin.place import Place
from experiments.relocation import follow_move

pytestmark = pytest.mark.slow

STEPS = [
    "experiments.pin.folder._write",
    "experiments.pin.registry._save_pyfunc",
    "experiments.pin.registry.register",
    "experiments.pin.registry.set_alias",
    "experiments.pin.folder.switch",
]


def interrupt(folder, step, signal_number, *args):
    code, _ = begin(folder, *args, before=(after, step, signal.raise_signal, signal_number)).finish()
    assert code in (-signal_number, 128 + signal_number)


def numbers(folder):
    return sorted(path.name for path in folder.glob("pins/[0-9]*"))


def test_a_pin_that_is_killed_after_each_step_in_turn_finishes(with_pin):
    for step in STEPS:
        interrupt(with_pin, step, signal.SIGKILL, "top_k=100")
        assert tweetlang.load(with_pin / "production").target == "en"
    assert "version 2" in succeeds(with_pin, "top_k=100")
    assert (pinned(with_pin), numbers(with_pin)) == ("top_k=100", ["1", "2"])


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_after_a_signal_the_folder_and_the_alias_agree(with_pin, signal_number):
    interrupt(with_pin, STEPS[-2], signal_number, "top_k=100")
    assert pinned(with_pin) == "top_k=50"
    interrupt(with_pin, STEPS[-1], signal_number, "top_k=100")
    assert pinned(with_pin) == "top_k=100"
    succeeds(with_pin, "top_k=100")
    assert (pinned(with_pin), numbers(with_pin)) == ("top_k=100", ["1", "2"])


def test_a_killed_first_pin_finishes(swept):
    interrupt(swept, STEPS[-2], signal.SIGKILL, "top_k=50")
    assert not (swept / "production").exists()
    succeeds(swept, "top_k=50")
    assert (pinned(swept), numbers(swept)) == ("top_k=50", ["1"])


def test_pins_at_once_take_turns_and_a_killed_rollback_goes_back_only_once(with_pin):
    both = [begin(with_pin, name, "--force") for name in ("top_k=100", "top_k=200")]
    assert [each.finish()[0] for each in both] == [0, 0]
    assert numbers(with_pin) == ["1", "2", "3"]
    (first,) = {"top_k=100", "top_k=200"} - {pinned(with_pin)}

    interrupt(with_pin, STEPS[-1], signal.SIGKILL, "--rollback")
    succeeds(with_pin, "--rollback")
    assert pinned(with_pin) == first


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


@pytest.mark.parametrize("step", STEPS[:3])
def test_a_disk_that_fills_up_loses_nothing(with_pin, step):
    refused(with_pin, "top_k=100", before=(after, step, limit_file_size))
    assert (pinned(with_pin), numbers(with_pin)) == ("top_k=50", ["1"])
    succeeds(with_pin, "top_k=100")
    assert pinned(with_pin) == "top_k=100"


@pytest.mark.parametrize("folder", [".", "pins", "production"])
def test_a_read_only_folder_loses_nothing(with_pin, folder):
    follow_move(with_pin / "mlflow.db")
    (with_pin / folder).chmod(0o555)
    try:
        error = refused(with_pin, "top_k=100", before=(obey_permissions,))
    finally:
        (with_pin / folder).chmod(0o755)
    assert "Permission denied" in error or "readonly" in error or "unable to open" in error
    assert (pinned(with_pin), numbers(with_pin)) == ("top_k=50", ["1"])


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_reader_always_finds_a_whole_model(with_pin, monkeypatch, can_swap):
    monkeypatch.chdir(with_pin)
    if not can_swap:
        monkeypatch.setattr(pin_folder, "_exchange", lambda *_: False)
    files, done, outcomes = pin_folder.in_production(Place()).files(), threading.Event(), []

    def read():
        while not done.is_set():
            try:
                outcomes.append(tweetlang.load().target)
            except tweetlang.TweetlangError as error:
                outcomes.append(str(error))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for number in range(10):
            with pin_folder.pinning(Place()):
                pin_folder.stage(Place(), files | {"config.yaml": b"%d" % number})
                pin_folder.switch(Place())
    finally:
        done.set()
        reader.join()
    assert set(outcomes) == {"en"}
    assert (with_pin / "production" / "config.yaml").read_text() == "9"
