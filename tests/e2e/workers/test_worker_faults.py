"""Whatever a worker does, a job ends with the right digest or with a clear failure."""

import contextlib
import os
import signal
import sqlite3
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.faults import (
    TRAIN,
    WORKER,
    crashing_worker,
    faulty,
    honest_after,
    report_of,
    shell,
    status_of,
    worker_pid,
)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A job's arguments and the digest of an undisturbed run."""
    folder = tmp_path_factory.mktemp("net")
    run("train", folder, *TRAIN, "--iterations", 1)
    arguments = ["selfplay", f"{folder},sims=16", "--games", 300]
    return arguments, run_json(*arguments)["digest"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("illegal", "illegal move"),
        ("wrong-games", "differs from a replay"),
        ("wrong-weights", "differs from a replay"),
        ("version", "behaviour version"),
    ],
)
def test_a_wrong_worker_is_named_and_set_aside_and_its_games_are_redone(job, fault, cause):
    arguments, digest = job
    result = run_json(*arguments, *faulty(fault), *honest_after("harmed"))
    assert result["digest"] == digest
    wrong = report_of(result, fault)
    assert (wrong["state"], wrong["games"]) == ("set aside", 0)
    assert cause in wrong["last_error"]
    code = 2 if fault == "version" else 1
    fails(*arguments, *faulty(fault), saying=["no worker is left", fault, cause], code=code)


@pytest.mark.threads
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "exited with code 1"),
        ("no-games", "no progress"),
        ("cut-frame", "middle of a message"),
        ("corrupt-frame", "is corrupt"),
        ("huge-frame", "limit"),
    ],
)
def test_a_broken_worker_is_named_and_its_games_go_to_another(start, job, fault, cause):
    arguments, digest = job
    program = start(*arguments, *faulty(fault), *honest_after("go"), "--lease", "3s")
    program.wait_for(lambda: f"{fault} is lost" in program.stderr, "the loss")
    Path("go").touch()
    program.finish()
    assert cause in program.stderr
    assert digest in program.stdout


def test_a_banner_before_the_worker_starts_is_skipped(job):
    arguments, digest = job
    assert run_json(*arguments, *shell(f"echo Welcome; exec {WORKER}"))["digest"] == digest


@pytest.mark.slow
def test_a_game_that_crashes_every_worker_is_named(job):
    saying = ["game 18 ", "brings down every worker"]
    fails(*job[0], *faulty("poison"), *faulty("poison"), saying=saying, code=1)


@pytest.mark.slow
def test_one_bad_host_does_not_use_up_the_attempts(start, job):
    arguments, digest = job
    program = start(*arguments, *faulty("crash"), *honest_after("go"))
    program.wait_for(lambda: "crash is set aside" in program.stderr, "the verdict")
    Path("go").touch()
    program.finish()
    assert digest in program.stdout


@pytest.mark.parametrize(
    "trouble",
    ["exit 127", pytest.param("exec {crash}", marks=pytest.mark.slow)],
    ids=["not found", "crashes"],
)
def test_a_worker_that_has_played_is_not_given_up(start, trouble):
    trouble = trouble.format(crash=crashing_worker())
    veteran = shell(f"[ -e broken ] && {trouble}; echo $$ >pid; exec {WORKER}")
    program = start("train", "run", *TRAIN, "--iterations", 10**5, *veteran, *honest_after("never"))

    def iterations():
        return (status_of("run") or {}).get("iterations", 0)

    program.wait_for(iterations, "an iteration")
    Path("broken").touch()
    os.kill(worker_pid(), signal.SIGKILL)
    failures = 2 if trouble.startswith("exit") else 10
    program.wait_for(lambda: program.stderr.count(" is lost") >= failures, "its failures")
    done = iterations()
    Path("broken").unlink()
    program.wait_for(lambda: iterations() > done + 1, "its return")
    assert "set aside" not in program.stderr
    program.interrupt()


@pytest.mark.slow
def test_a_worker_that_breaks_in_mid_job_is_blamed_and_not_a_game(start):
    worker = shell(f"[ -e pid ] && exec {crashing_worker()}; echo $$ >pid; exec {WORKER}")
    program = start("train", "run", *TRAIN, "--games", 10**6, *worker, "--patience", "5s")

    def has_played():
        return any(worker["games"] for worker in run_json("status", "run")["workers"])

    pid = worker_pid()
    program.wait_for(has_played, "a game")
    os.kill(pid, signal.SIGKILL)
    program.finish(1)
    verdict = program.stderr.splitlines()[-1]
    assert "no worker has been ready for 5 seconds" in verdict
    assert "faulty_worker" in verdict


def assert_same_as_local(*options):
    """Ends the run one iteration later, and compares it with one on threads."""
    total = run_json("status", "run")["iterations"] + 1
    local = run_json("train", "local", *TRAIN, *options, "--iterations", total)
    resumed = run_json("train", "run", "--iterations", total)
    assert resumed["weights_sha256"] == local["weights_sha256"]


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_worker_rejoins_and_status_tells_of_it(start, harm):
    worker = shell(f"echo $$ > pid; exec {WORKER}")
    program = start("train", "run", *TRAIN, "--lag", 1, *worker, "--lease", "3s")
    program.wait_for(lambda: status_of("run"), "an iteration")
    pid = worker_pid()
    os.kill(pid, harm)
    program.wait_for(lambda: "is lost" in program.stderr, "the loss")
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)
    done = status_of("run")["iterations"]
    program.wait_for(lambda: status_of("run")["iterations"] > done + 2, "more iterations")
    program.interrupt()

    status = run_json("status", "run")
    (report,) = status["workers"]
    assert report["failures"] >= 1
    assert report["games"] >= 600
    assert report["games_per_second"] > 0
    assert 0 <= status["workers_wait"] <= 1
    assert 0 <= status["trainer_waits"] <= 1
    text = run("status", "run").stdout
    assert report["last_error"] in text
    assert "waiting" in text
    assert_same_as_local("--lag", 1)


def test_with_every_worker_gone_the_job_waits_then_fails_and_can_resume(start):
    worker = shell(f"[ -e pid ] && exit 1; echo $$ > pid; exec {WORKER}")
    program = start("train", "run", *TRAIN, *worker, "--patience", "3s")
    program.wait_for(lambda: status_of("run"), "an iteration")
    os.kill(worker_pid(), signal.SIGKILL)
    program.finish(1)
    assert "no worker has been ready for 3 seconds" in program.stderr
    assert "same command" in program.stderr
    assert_same_as_local()


def test_wrong_games_stored_before_their_audit_are_found_on_resuming():
    run("train", "run", *TRAIN, "--iterations", 1, *faulty("wrong-games"), "--audit-every", 0)
    # As if the manager had been killed between the last commit and the audit.
    with sqlite3.connect("run/ledger.sqlite") as ledger:
        ledger.execute("DELETE FROM iterations WHERE number = 1")
    ledger.close()
    Path("run/trainer.state").unlink()
    assert "playing again the 200 games" in run("train", "run").stderr
    assert_same_as_local()
