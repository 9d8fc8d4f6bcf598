"""A run ends with an honest run's weights after a worker is caught, or says why it cannot."""

import filecmp
import hashlib
import json
import random
import re
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.faults import faulty, honest_after, shell
from support.power_cuts import after_each_cut
from support.small_runs import ALONE
from support.spoiled_runs import RUN, UNAUDITED, spoil_and_catch
from support.trainers import COUNTING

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


def test_replays_and_a_rewind_keep_the_settings_of_each_iteration():
    spoil_and_catch(*DUELS)
    run("train", "run", "--iterations", 6, "--sims", 40, "--lag", 1)
    run("train", "run", "--iterations", 8, "--sims", 40)
    run("train", "honest", *RUN, *DUELS, "--iterations", 6)
    assert_honest(8, "--sims", 40, "--lag", 1)


@pytest.mark.parametrize("options", [[], ["--keep", 1, "--lag", 1, *DUELS]], ids=["kept", "pruned"])
def test_the_games_of_earlier_commands_are_replayed_even_if_their_nets_were_pruned(options):
    spoil_and_catch(*options, sound=4, total=8)
    waiting = run("status", "run").stdout
    result = run("train", "run")
    assert_honest(10, *options)
    assert "to replay    iterations 5 to 8" in waiting
    assert "iteration 5 had wrong results; learning again" in result.stderr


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


def test_a_run_of_version_1_which_has_no_spans_is_mended_too():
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
    assert "had wrong results" not in result.stderr
    assert_honest(4)


def test_a_wrong_evaluation_is_corrected_without_learning_again():
    workers = [*faulty("wrong-matches-then-illegal:6"), *honest_after("harmed"), *UNAUDITED]
    result = run("train", "run", *RUN, "--iterations", 4, *workers)
    assert_honest(4)
    assert "corrected the evaluation of iteration 1" in result.stderr
    assert "had wrong results" not in result.stderr


def same_worker(fault):
    """It keeps its name, whatever its fault."""
    Path("fault").write_text(fault)
    return shell(f"exec {faulty('')[1].removeprefix('exec:')} $(cat fault)")


def test_a_mended_worker_may_come_back_under_its_name():
    spoiler = same_worker("wrong-then-illegal:4")
    run("train", "run", *RUN, "--iterations", 4, *spoiler, *UNAUDITED, code=1)
    run("train", "run", *same_worker("none"))
    assert_honest(4)


@pytest.mark.parametrize(
    ("fault", "audits"),
    [
        ("wrong-games", UNAUDITED),
        ("one-wrong-game", []),
        ("wrong-matches-then-illegal:99", UNAUDITED),
    ],
)
def test_a_caught_worker_cannot_clear_its_own_games(fault, audits):
    run("train", "run", *RUN, "--iterations", 2, *same_worker(fault), *audits)
    run("train", "run", "--iterations", 3, *same_worker("illegal"), code=1)
    for _ in range(2):
        fails("train", "run", *same_worker(fault), *audits, saying="differs from a replay", code=1)
        assert run_json("status", "run")["iterations_to_replay"] == [1, 2]
    run("train", "run")
    assert_honest(3)


def test_a_replay_that_was_stored_before_its_audit_is_checked_on_resuming():
    spoil_and_catch(sound=1, total=2)
    with sqlite3.connect("run/ledger.sqlite") as ledger:
        # As if the worker had come back, and the manager had been killed after the last commit.
        back = ledger.execute("INSERT INTO workers (name) SELECT name FROM caught").lastrowid
        ledger.execute(
            "UPDATE games SET worker = ? WHERE worker IN (SELECT worker FROM caught)", [back]
        )
        ledger.execute("INSERT INTO doubts VALUES (2, NULL)")
        learned = ledger.execute(
            "SELECT record FROM games JOIN jobs ON id = key >> 32"
            " WHERE name = 'selfplay/2' ORDER BY key"
        )
        digest = hashlib.sha256(b"".join(it for (it,) in learned)).hexdigest()
        ledger.execute("UPDATE doubts SET digest = ?", [digest])
    ledger.close()
    run("train", "run", *UNAUDITED)
    assert_honest(4)


def test_a_caught_worker_cannot_put_its_games_back_into_a_store():
    duel = ["duel", "random", "greedy", "--size", 6, "--games"]
    expected = run_json(*duel, 30)["digest"]
    stored = ["--store", "store", *UNAUDITED]
    run(*duel, 20, *stored, *same_worker("wrong-games"))
    run(*duel, 30, *stored, *same_worker("illegal"), code=1)
    fails(*duel, 30, *stored, *same_worker("wrong-games"), saying="differs from a replay", code=1)
    assert run_json(*duel, 30, *stored, *same_worker("none"))["digest"] == expected


def test_what_awaits_replay_does_not_leave_the_run():
    spoil_and_catch("--net", "resnet:1x16", sound=2, total=4)
    takers = [
        ["export", "{}", "--out", "games.txt"],
        ["export", "{}", "--out", "samples.safetensors"],
        ["export", "{}", "--what", "floats", "--out", "floats.safetensors"],
        ["train", "new", *RUN, "--iterations", 1, "--from", "{}"],
        ["train", "new", *RUN, "--iterations", 1, "--from", "{},sims=4"],
    ]

    def take(command, name):
        return [str(word).format(name) for word in command]

    advice = ["iterations 3 to 4", "`flipfarm train run`", "run@2"]
    for command in takers:
        for name in "run", "run@3":
            fails(*take(command, name), saying=advice)
    assert not [*Path().glob("*.txt"), *Path().glob("*.safetensors"), *Path().glob("new")]
    for name in "run@2", "run":
        for command in takers:
            assert "caught" not in run(*take(command, name)).stderr
            shutil.rmtree("new", ignore_errors=True)
        run("train", "run")


def spoil_and_back_up(*options):
    """Leaves `backup` at iteration 4, and `run` with that and iteration 3 to replay."""
    run("train", "run", *RUN, *options, "--iterations", 2)
    spoil = ["train", "run", *faulty("wrong-games")]
    run(*spoil, "--iterations", 4, *UNAUDITED)
    run("copy", "run", "backup")
    run(*spoil, "--iterations", 5, code=1)


@pytest.mark.parametrize("total", [3, 4, 6])
def test_a_backup_from_before_a_rewind_is_updated(total):
    spoil_and_back_up()
    shutil.copytree("backup", "stale")
    shutil.copytree("backup", "fork")
    run("train", "fork", "--iterations", 5)
    run("train", "other", *RUN, "--seed", 5, "--iterations", 4)
    run("train", "run", "--iterations", total)
    run("copy", "run", "backup")
    assert history("backup") == history("run")
    for folder in ".", "nets":
        listing = filecmp.dircmp(Path("run", folder), Path("backup", folder))
        assert not [it for it in listing.right_only if not it.startswith(("events", "ledger"))]
    for file in [Path("run/trainer.state"), *Path("run/nets").iterdir()]:
        assert filecmp.cmp(file, "backup" / file.relative_to("run"), shallow=False)
    for source, target in ("run", "fork"), ("run", "other"), ("stale", "backup"):
        fails("copy", source, target, saying="holds another run")


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_a_power_cut_leaves_the_backup_from_before_the_rewind_or_the_new_one():
    def go_on(folder):
        run("train", folder, "--iterations", 5, *ALONE)
        return Path(folder, "trainer.state").read_bytes()

    spoil_and_back_up("--eval-every", 0, "--keep", 1)
    run("train", "run", "--iterations", 4)  # so both need a net of one name
    futures = {}
    for folder in "backup", "run":
        shutil.copytree(folder, f"{folder}-on")
        futures[run_json("status", folder)["weights_sha256"]] = go_on(f"{folder}-on")
    new = run_json("status", "run")["weights_sha256"]
    for ended in after_each_cut(Path("backup"), "copy", "run", "backup"):
        for folder in "restored", "second":
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree("backup", "restored")
        found = run_json("copy", "restored", "second")["weights_sha256"]
        assert found == new or not ended
        assert go_on("restored") == go_on("second") == futures[found]
        assert run_json("copy", "run", "backup")["weights_sha256"] == new
        assert not [
            it for end in ("partial", "old", "copied") for it in Path("backup").rglob(f"*.{end}")
        ]
        assert filecmp.cmp("run/trainer.state", "backup/trainer.state", shallow=False)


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
        assert filecmp.cmp("run/trainer.state", "honest/trainer.state", shallow=False)
        assert max(it.name for it in Path("run/nets").iterdir()) == "000003.safetensors"


def test_iterations_that_cannot_be_mended_are_named_for_good():
    spoil_and_catch("--window", 500)
    result = run("train", "run")
    assert "iteration 6 had wrong results, but the trainer cannot go back" in result.stderr
    later = run_json("train", "run", "--iterations", 12)
    for view in later, run_json("status", "run"):
        assert (view["affected_iterations"], view["iterations_to_replay"]) == ([3, 4, 5, 6], [])
    for text in result.stdout, run("status", "run").stdout:
        assert "affected     iterations 3 to 6" in text
        assert "--from run@2" in text
    assert run_json("train", "new", "--from", "run@2", *RUN, "--iterations", 1)["iterations"] == 1
    named = "iterations 3 to 6 of run for good"
    assert named in run("export", "run", "--out", "games.txt").stderr
    assert named in run("train", "next", "--from", "run", *RUN, "--iterations", 1).stderr
