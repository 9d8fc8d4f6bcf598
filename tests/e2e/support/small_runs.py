"""Runs that take a moment, for tests that train many times."""

import contextlib
import shutil
import sqlite3

from support import run_json

# A small net, and a window so short that games are dropped.
RUN = ["--size", 4, "--net", "resnet:1x16", "--games", 40, "--sims", 2, "--uses", 0.2]
RUN += ["--batch", 32, "--window", 1000, "--keep", 1, "--eval-every", 0, "--trainer-threads", 1]
ALONE = ["--worker", "threads:1"]


def train(folder, iterations, *options):
    result = run_json("train", folder, *RUN, *ALONE, "--iterations", iterations, *options)
    return result["weights_sha256"], result["games"], result["evaluations"]


def iterations_of(folder):
    return run_json("status", folder)["iterations"]


# Deep self-play earns ratings within a few iterations.
RATED = ["--size", 4, "--games", 40, "--sims", 2000, "--exact", 0, "--batch", 32, "--lag", 0]
RATED += ["--keep", 1, "--eval-every", 7, "--eval-games", 4, "--trainer-threads", 1]


def rated_run(made_once):
    """Makes ./run, with five rated nets in 20 iterations, and returns its status."""
    made = made_once("rated-run", lambda path: run_json("train", path, *RATED, "--iterations", 20))
    shutil.copytree(made, "run")
    return run_json("status", "run")


LEARNERS = ["--size", 4, "--games", 30, "--sims", 4, "--exact", 4, "--learners", 3]
LEARNERS += ["--eval-every", 0, "--trainer-threads", 1]


def learners_of(folder):
    """How many of the run's learners each worker has run, by its name."""
    sql = """SELECT workers.name, count(*) FROM games JOIN jobs ON jobs.id = key >> 32
        JOIN workers ON workers.id = worker WHERE jobs.name LIKE 'learners/%' GROUP BY 1"""
    with contextlib.closing(
        sqlite3.connect(f"file:{folder}/ledger.sqlite?mode=ro", uri=True)
    ) as it:
        return dict(it.execute(sql))
