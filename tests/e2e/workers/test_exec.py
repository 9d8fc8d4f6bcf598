"""Starting exec: workers, and the worker programs. Faults are in test_worker_faults.py."""

import os
import shlex
import subprocess

import pytest

from support import PROGRAM, fails, run_json

WORKER = PROGRAM.with_name("flipfarm-worker")
SERVE = f"{shlex.quote(str(WORKER))} --stdio --threads 1"
JOB = ("selfplay", "random", "--games", 200)


def play(*commands, options=()):
    result = run_json(*JOB, *(f"--worker=exec:{command}" for command in commands), *options)
    assert result["digest"] == run_json(*JOB, "--worker", "threads:1")["digest"]
    return result["workers"]


def script(text):
    return f"sh -c {shlex.quote(text)}"


@pytest.mark.threads
def test_equal_commands_get_distinct_names():
    command = f"{shlex.quote(str(PROGRAM))} worker --stdio --threads 1"
    first, second = play(command, command)
    assert second["name"] == first["name"] + "#2"


def test_a_failed_command_is_restarted_and_its_last_words_are_kept():
    text = f"[ -e tried ] && exec {SERVE}; touch tried; printf 'no\\nroom\\n' >&2; exit 1"
    (worker,) = play(script(text))
    assert worker["failures"] == 1
    assert worker["last_error"] == "its command exited with code 1: no; room"


def test_waiting_in_a_queue_is_not_silence():
    (worker,) = play(script(f"sleep 2.5; exec {SERVE}"), options=("--lease", "2s"))
    assert worker["failures"] == 0


@pytest.mark.parametrize(
    ("command", "saying"),
    [
        ("no-such-program", "it is not in the PATH"),
        ("./missing", "cannot start './missing'"),
        ("sh 'open", "quote"),
        (f"{SERVE} --thread 2", "unknown option '--thread'"),
    ],
)
def test_a_command_that_cannot_start_is_bad_input(command, saying):
    fails(*JOB, "--worker", f"exec:{command}", saying=saying)


def test_a_worker_refuses_a_terminal():
    near, far = os.openpty()
    try:
        fails("worker", "--stdio", stdin=far, saying="not a terminal")
    finally:
        os.close(near)
        os.close(far)


@pytest.mark.no_sanitizer
def test_the_small_program_needs_no_library():
    headers = subprocess.run(["readelf", "-l", WORKER], capture_output=True, text=True, check=True)
    assert "LOAD" in headers.stdout
    assert "INTERP" not in headers.stdout
