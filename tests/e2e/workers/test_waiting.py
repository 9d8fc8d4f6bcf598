"""Time in which nothing can be done is not spent, and is blamed on nobody."""

import os
import signal
import time
from pathlib import Path

from support import fails, run, run_json
from support.faults import TRAIN, WORKER, faulty, honest_after, shell, status_of, worker_pid

PAUSE = 3


def await_state(program, state):
    def status():
        found = run_json("status", "run") if Path("run/metrics.jsonl").exists() else {}
        return found if found.get("state", state) == state else None

    return program.wait_for(status, state)


def test_time_is_not_spent_without_workers(start):
    worker = shell(f"until [ -e go ]; do sleep 0.02; done; echo $$ >pid; exec {WORKER}")
    began = time.monotonic()
    program = start("train", "run", *TRAIN, "--time", "1h", *worker)
    for moment in "before the first joins", "after the last has left":
        await_state(program, "waiting for workers")
        text = run("status", "run").stdout
        done = run_json("status", "run")["iterations"]
        time.sleep(PAUSE)
        Path("go").touch()
        program.wait_for(
            lambda done=done: run_json("status", "run")["iterations"] > done + 1, moment
        )
        await_state(program, "running")
        Path("go").unlink()
        os.kill(worker_pid(), signal.SIGKILL)
    assert run_json("status", "run")["seconds"] < time.monotonic() - began - 2 * PAUSE + 0.5
    assert "waiting for workers" in text
    assert "ready" not in text
    program.wait_for(lambda: "waiting for workers" in program.stderr, "the progress line")
    program.kill()
    assert run_json("status", "run")["state"] == "not running"


def test_time_is_not_spent_while_stopped_and_no_worker_is_blamed(start):
    began = time.monotonic()
    worker = shell(f"echo $$ >pid; exec {WORKER}")
    program = start("train", "run", *TRAIN, "--time", "1h", *worker)
    program.wait_for(lambda: status_of("run"), "an iteration")
    program.process.send_signal(signal.SIGSTOP)
    stopped = await_state(program, "stopped")
    os.kill(worker_pid(), signal.SIGKILL)  # as one that has given up on its manager
    time.sleep(PAUSE)
    program.process.send_signal(signal.SIGCONT)
    program.wait_for(lambda: status_of("run")["iterations"] > stopped["iterations"] + 2, "more")
    program.interrupt()
    status = run_json("status", "run")
    assert status["seconds"] < time.monotonic() - began - PAUSE + 0.5
    assert status["play_seconds"] + status["train_seconds"] < status["seconds"] + 0.5
    assert [it["state"] for it in stopped["workers"]] == ["paused"]
    assert status["workers"][0]["failures"] == 0


def test_the_silence_of_a_hung_worker_is_not_spent(start):
    worker = shell(f"echo $$ >pid; exec {WORKER}")
    began = time.monotonic()
    program = start("train", "run", *TRAIN, "--time", "1h", "--lease", f"{PAUSE}s", *worker)
    program.wait_for(lambda: status_of("run"), "an iteration")
    os.kill(worker_pid(), signal.SIGSTOP)
    program.wait_for(lambda: " is lost" in program.stderr, "the loss")
    done = status_of("run")["iterations"]
    program.wait_for(lambda: status_of("run")["iterations"] > done + 1, "more")
    program.interrupt()
    status = run_json("status", "run")
    assert status["seconds"] < time.monotonic() - began - PAUSE + 1
    assert status["play_seconds"] + status["train_seconds"] < status["seconds"] + 0.5


def test_a_stop_does_not_use_up_the_patience(start):
    program = start("train", "run", *TRAIN, "--iterations", 1, *honest_after("go"), "--patience=4s")
    await_state(program, "waiting for workers")
    program.process.send_signal(signal.SIGSTOP)
    time.sleep(4.5)
    program.process.send_signal(signal.SIGCONT)
    Path("go").touch()
    program.finish()


def test_a_lone_worker_that_sends_only_heartbeats_ends_the_job():
    saying = ["no worker has been ready for 2 seconds", "only-heartbeats", "no progress"]
    options = ["--size", 4, "--games", 10, "--lease", "2s", "--patience", "2s"]
    result = fails(
        "selfplay", "random", *options, *faulty("only-heartbeats"), saying=saying, code=1
    )
    assert result.stderr.count(" is lost") <= 2


def test_a_worker_is_not_lost_in_one_long_solve(start):
    worker = shell(f"echo $$ >pid; exec {WORKER}")
    program = start("selfplay", "random,exact=24", "--games", 100, *worker, "--lease", "3s")
    worker_pid()
    time.sleep(5.5)
    program.interrupt()
    assert "is lost" not in program.stderr
