"""What `train` and `status` advise can be followed."""

import contextlib
import re
import shlex
import sqlite3

import pytest

from support import PROGRAM, run_json

RUN = ["train", "run", "--size", 4, "--eval-every", 0, "--trainer-threads", 1]
REMOTE = ["--worker", f"exec:{shlex.quote(str(PROGRAM))} worker --stdio --threads 1"]
NEW_RUN = "a new run --from this one, without --games, would use more"


def advice():
    return run_json("status", "run")["advice"]


def told(start, *options):
    """What `train` says of 12 threads."""
    program = start(*RUN, "--worker", "threads:12", "--time", "1h", *options)
    found = program.wait_for(lambda: re.search("the farm has.*\n", program.stderr), "the advice")
    program.interrupt()
    return found[0].strip()


def set_times(first, play, train):
    sql = """UPDATE iterations SET seconds = ?, play_seconds = ?, train_seconds = ?
        WHERE number >= ?"""
    with contextlib.closing(sqlite3.connect("run/ledger.sqlite")) as ledger, ledger:
        ledger.execute(sql, (max(play, train), play, train, first))


@pytest.mark.parametrize(("games", "learners", "busy"), [(100, 2, 3), (400, 2, 3), (4, 64, 6)])
def test_few_games_call_for_a_new_run_and_never_for_fewer_learners(start, games, learners, busy):
    said = told(start, "--games", games, "--learners", learners)
    assert said.endswith(f"about {busy} busy; {NEW_RUN}")


def test_many_games_call_for_as_many_learners_as_can_hold_them(start):
    assert told(start, "--games", 2000000).endswith("--learners 20 would use them all")


def test_a_young_run_says_when_its_learners_come(start):
    assert told(start).endswith("; without it, 16 learners take over in iteration 19")


def test_status_says_that_learners_still_grow():
    run_json(*RUN, "--iterations", 1, "--learners", 8, "--worker", "threads:1")
    assert advice().endswith("among 2 learners, and among 8 once the iterations have grown")


def test_advice_that_was_followed_is_not_given_again():
    command = [*RUN, *REMOTE, "--games", 20, "--lag", 1]
    run_json(*command, "--iterations", 3, "--uses", 480)
    set_times(1, play=1, train=4)
    assert advice() == "the trainer is the limit: --uses 120 would match them"
    run_json(*command, "--uses", 120)
    assert advice() == "the new settings have not been timed yet"
    run_json(*command, "--iterations", 4)
    set_times(4, play=1, train=1)
    assert advice() == "self-play and training take about the same time"


def test_a_setting_at_its_least_is_not_advised():
    least = ["--sims", 1, "--uses", 0.001]
    run_json(*RUN, *REMOTE, "--games", 20, "--lag", 1, "--iterations", 1, *least)
    set_times(1, play=1, train=4)
    assert advice() == "the trainer is the limit"
    for play in 1.5, 4:
        set_times(1, play=play, train=1)
        assert advice() == f"the workers are the limit: {play:.1f} times as many would match them"
