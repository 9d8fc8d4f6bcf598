"""A run ends with an honest run's weights after a worker is caught, or says why it cannot."""

import filecmp
import json
import random
import re
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from power_cuts import after_each_cut
from support import fails, run, run_json
from test_outside_trainer import COUNTING
from test_worker_faults import faulty, honest_after

RUN = ["--size", 4, "--games", 30, "--sims", 4, "--exact", 4, "--batch", 32, "--trainer-threads", 1]
RUN += ["--eval-every", 2, "--eval-games", 8]
UNAUDITED = ["--audit-every", 0]
DUELS = ["--promotion-games", 8, "--promotion-threshold", 0.5]


def history(folder):
    """What a run's folder says of it, but for times."""
    lines = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    status = run_json("status", folder)
    return {
        "metrics": [
            {k: v for k, v in it.items() if not re.search("second|time", k)} for it in lines
        ],
        "status": [status[key] for key in ("weights_sha256", "positions", "evaluations")],
        "strays": [it.name for it in Path(folder, "nets").iterdir() if it.suffix == ".old"],
    }


def assert_honest(total, *options):
    run("train", "honest", *RUN, *options, "--iterations", total)
    assert history("run") == history("honest")
    assert filecmp.cmp("run/trainer.state", "honest/trainer.state", shallow=False)
    status = run_json("status", "run")
    assert (status["iterations_to_replay"], status["affected_iterations"]) == ([], [])


def spoil_and_catch(*options, sound=2, total=6):
    """Three commands: honest iterations, spoiled ones, and one in which their worker is caught."""
    run("train", "run", *RUN, *options, "--iterations", sound)
    run("train", "run", "--iterations", total, *faulty("wrong-games"), *UNAUDITED)
    catch = ["train", "run", "--iterations", total + 2, *faulty("wrong-games")]
    fails(*catch, saying="differs from a replay", code=1)


@pytest.mark.threads
@pytest.mark.parametrize(
    ("fault", "options"),
    [
        ("wrong-then-illegal:5", []),
        ("wrong-then-illegal:6", ["--lag", 2, *DUELS]),
        ("wrong-matches-then-illegal:9", DUELS),
    ],
)
def test_a_run_learns_again_from_the_first_wrong_game(fault, options):
    workers = [*faulty(fault), *honest_after("harmed"), *UNAUDITED]
    result = run_json("train", "run", *RUN, *options, "--iterations", 6, *workers)
    assert_honest(6, *options)
    assert result["caught_workers"] == [faulty(fault)[1]]


@pytest.mark.parametrize("options", [[], ["--keep", 1, "--lag", 1, *DUELS]], ids=["kept", "pruned"])
def test_the_games_of_earlier_commands_are_replayed_even_if_their_nets_were_pruned(options):
    spoil_and_catch(*options, sound=4, total=8)
    waiting = run("status", "run").stdout
    result = run("train", "run")
    assert_honest(10, *options)
    assert "to replay    iterations 5 to 8" in waiting
    assert "iteration 5 had wrong games; learning again" in result.stderr


@pytest.mark.parametrize("trainer", [[], COUNTING], ids=["built-in", "outside"])
def test_a_run_from_other_weights_is_mended(trainer):
    run("train", "first", *RUN, "--net", "resnet:1x16", "--iterations", 1, "--eval-every", 0)
    options = ["--from", "first", "--eval-every", 0, *trainer]
    run("train", "run", *RUN, *options, "--iterations", 1)
    spoil = ["train", "run", *trainer, *faulty("wrong-games")]
    run(*spoil, "--iterations", 2, *UNAUDITED)
    run(*spoil, "--iterations", 3, code=1)
    run("train", "run", *trainer)
    assert_honest(3, *options)


def test_a_run_from_before_spans_were_recorded_is_mended_too():
    run("train", "run", *RUN, "--iterations", 2, *faulty("wrong-games"), *UNAUDITED)
    with sqlite3.connect("run/ledger.sqlite") as ledger:
        for table in "worker_spans", "doubts", "affected":
            ledger.execute(f"DROP TABLE IF EXISTS {table}")
    ledger.close()
    run("train", "run", "--iterations", 4, *faulty("wrong-games"), code=1)
    run("train", "run")
    assert_honest(4)


def test_right_games_of_a_caught_worker_are_not_learned_again():
    workers = [*faulty("sound-then-illegal:5"), *honest_after("harmed")]
    result = run("train", "run", *RUN, "--iterations", 4, *workers)
    assert "playing again the games of a caught worker, from iteration 1" in result.stderr
    assert "had wrong games" not in result.stderr
    assert_honest(4)


def test_a_wrong_evaluation_is_corrected_without_learning_again():
    workers = [*faulty("wrong-matches-then-illegal:6"), *honest_after("harmed"), *UNAUDITED]
    result = run("train", "run", *RUN, "--iterations", 4, *workers)
    assert_honest(4)
    assert "corrected the evaluation of iteration 1" in result.stderr
    assert "had wrong games" not in result.stderr


def test_a_mended_worker_may_come_back_under_its_name():
    script = Path("worker")
    script.write_text(f"#!/bin/sh\nexec {faulty('')[1].removeprefix('exec:')} $(cat fault)\n")
    script.chmod(0o755)
    worker = ["--worker", "exec:./worker"]
    Path("fault").write_text("wrong-then-illegal:4")
    run("train", "run", *RUN, "--iterations", 4, *worker, *UNAUDITED, code=1)
    Path("fault").write_text("none")
    run("train", "run", *worker)
    assert_honest(4)


def test_a_kill_at_any_moment_of_the_mending_loses_nothing(start):
    options = ["--keep", 1, *DUELS]
    spoil_and_catch(*options, sound=4, total=8)
    shutil.copytree("run", "timed")
    began = time.monotonic()
    run("train", "timed")
    whole = time.monotonic() - began
    draw = random.Random(1)
    for _ in range(12):
        program = start("train", "run")
        program.wait_for(lambda program=program: program.stderr, "its start")
        time.sleep(draw.uniform(0, whole / 8))
        program.kill()
    run("train", "run")
    assert_honest(10, *options)


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_a_power_cut_at_any_step_of_the_mending_loses_nothing():
    options = ["--keep", 1, "--eval-every", 0]
    spoil_and_catch(*options, total=5)
    run("train", "honest", *RUN, *options, "--iterations", 3)
    expected = history("honest")
    command = ["train", "run", "--iterations", 3, "--trainer-threads", 1, "--worker", "threads:1"]
    for _ in after_each_cut(Path("run"), *command):
        assert run_json(*command)["affected_iterations"] == []
        assert history("run") == expected
        assert max(it.name for it in Path("run/nets").iterdir()) == "000003.safetensors"


def test_iterations_that_cannot_be_mended_are_named_for_good():
    spoil_and_catch("--window", 500)
    result = run("train", "run")
    assert "iteration 6 had wrong games, but the trainer cannot go back" in result.stderr
    later = run_json("train", "run", "--iterations", 12)
    for view in later, run_json("status", "run"):
        assert (view["affected_iterations"], view["iterations_to_replay"]) == ([3, 4, 5, 6], [])
    for text in result.stdout, run("status", "run").stdout:
        assert "affected     iterations 3 to 6" in text
        assert "--from run@2" in text
    assert run_json("train", "new", "--from", "run@2", *RUN, "--iterations", 1)["iterations"] == 1
