"""The worker process in which Vowpal Wabbit (VW) trains, and the validation of `train.options`.

VW holds the GIL, so each parallel fit needs a process. This one ends by itself when its parent dies, and it
imports little, so that it starts at once. `vw.Learner` starts it, and passes it two file descriptors: a
connection for requests, and a scratch file that holds the training examples. The examples cannot come through
a pipe, because VW ends a pass only if it can rewind its input.

`train.options` is the setting in which a user gives further command-line options for VW.
"""

import os
import shlex
import sys
from array import array
from contextlib import suppress
from functools import cache
from itertools import repeat
from multiprocessing.connection import Connection

from tweetlang.runtime.errors import TweetlangError

CONSTANT = 11650396  # VW's index for the bias, before it is cut to the table's size

_ALWAYS = ["--quiet", "--predict_only_model"]  # the second folds --l1 and --l2 into the weights
# The options that `train.options` may not hold, each with the reason that the error message gives.
_RESERVED = {
    option: reason
    for reason, options in {
        "use train.bits": "-b --bit_precision",
        "use train.loss": "--loss_function",
        "use train.passes": "--passes",
        "tweetlang feeds VW": "-d --data -c --cache --cache_file -k --kill_cache --no_stdin",
        "it would use the network": "--daemon --span_server --active --sendto",
        "scoring would not match it": "--noconstant --feature_limit --ksvm",
        "every model is trained": "-t --testonly",
        "every model starts from zero": "-i --initial_regressor --random_weights --initial_weight",
        "each shuffle would overwrite it": "-f --final_regressor -p --predictions -r --raw_predictions "
        "--readable_model --invert_hash --dump_json_weights_experimental --extra_metrics --audit_regressor",
        "VW's output is not shown": "-h --help --version -a --audit --quiet",
    }.items()
    for option in options.split()
}


@cache
def check_options(options: str, loss: str) -> None:
    """Refuse options that VW rejects, or under which its weights alone do not give its predictions.

    tweetlang scores texts without VW, as a dot product with the learned weights. So this trains a tiny model
    with the options, and checks that VW's score for one example equals that dot product.
    """
    from vowpalwabbit import Workspace

    try:
        words = shlex.split(options)
        for word in words:
            # A value may be attached to its option, as in `--passes=2` or `-b18`.
            name = word.split("=")[0] if word.startswith("--") else word[:2]
            if name in _RESERVED:
                raise TweetlangError(f"train.options cannot hold {name}: {_RESERVED[name]}.")
        # Train on ten examples in VW's text format, whose features are the indices 1 to 4.
        reading, writing = os.pipe()
        with os.fdopen(writing, "w") as examples:
            examples.write(f"1 | 1 2:0.5 3\n{0 if loss == 'squared' else -1} | 3 4\n" * 5)
        with os.fdopen(reading):
            source = ["-d", f"/dev/fd/{reading}"]
            model = Workspace(arg_list=[*_ALWAYS, *source, "--loss_function", loss, *words])
        # `raw` is VW's score before any link function, and `direct` is the sum of the weights and the bias.
        probe = model.example("| 1 2 4")
        model.predict(probe)
        raw = probe.get_partial_prediction()
        direct = sum(model.get_weight(index) for index in (1, 2, 4, CONSTANT))
    except (RuntimeError, ValueError) as error:
        raise TweetlangError(f"train.options={options}: {str(error).splitlines()[0]}") from None
    if not raw or not abs(raw - direct) <= 1e-4 * max(1, abs(raw)):
        raise TweetlangError(
            f"train.options={options} makes a model that is not one weight for each feature."
        )


def _serve(parent: Connection, scratch: int) -> None:
    """For each request, learn from the scratch file and answer with the wanted weights.

    A request holds VW's arguments, and the indices of the wanted weights as the bytes of a uint32 array. The
    answer is the bytes of a float32 array. The parent writes the examples to the file before it asks.
    """
    import numpy as np
    from vowpalwabbit.pyvw import Workspace, pylibvw

    with suppress(AttributeError, OSError):  # on Linux, stops VW's two threads interrupting each other
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    while True:
        arguments, wanted = parent.recv()
        os.lseek(scratch, 0, os.SEEK_SET)  # on macOS, /dev/fd shares our position
        model = Workspace(arg_list=[*_ALWAYS, "--cache_file", f"/dev/fd/{scratch}", *arguments])
        model.run_parser()
        # This calls `get_weight(model, index, 0)` for each wanted index, without a loop in Python.
        weights = map(pylibvw.vw.get_weight, repeat(model), array("I", wanted), repeat(0))
        parent.send_bytes(np.fromiter(weights, np.float32, len(wanted) // 4).tobytes())
        model.finish()
        del model, weights  # This frees VW's table, which is large, while the process waits.


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
