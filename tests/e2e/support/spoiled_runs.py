"""Runs that have learned from a worker's wrong games."""

from support import fails, run
from support.faults import faulty

RUN = ["--size", 4, "--games", 30, "--sims", 4, "--exact", 4, "--batch", 32, "--trainer-threads", 1]
RUN += ["--eval-every", 2, "--eval-games", 8]
UNAUDITED = ["--audit-every", 0]


def spoil_and_catch(*options, sound=2, total=6):
    """Three commands: honest iterations, spoiled ones, and one in which their worker is caught."""
    run("train", "run", *RUN, *options, "--iterations", sound)
    run("train", "run", "--iterations", total, *faulty("wrong-games"), *UNAUDITED)
    catch = ["train", "run", "--iterations", total + 2, *faulty("wrong-games")]
    fails(*catch, saying="differs from a replay", code=1)
