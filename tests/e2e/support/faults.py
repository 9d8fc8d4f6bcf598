"""Workers that misbehave or wait on cue."""

import shlex
from pathlib import Path

from support import PROGRAM, need, run_json, wait_for

WORKER = f"{shlex.quote(str(PROGRAM))} worker --stdio --threads 1"
TRAIN = ["--size", 4, "--games", 200, "--sims", 8, "--exact", 4, "--uses", 1, "--eval-every", 0]


def shell(script):
    return ["--worker", f"exec:sh -c {shlex.quote(script)}"]


def honest_after(file):
    return shell(f"until [ -e {file} ]; do sleep 0.02; done; exec {WORKER}")


def faulty(fault):
    program = PROGRAM.parent / "tests" / "faulty_worker"
    need(program.exists(), "the build has no tests; use scripts/test")
    return ["--worker", f"exec:{shlex.quote(str(program))} {fault}"]


def crashing_worker():
    return faulty("crash")[1].removeprefix("exec:")


def report_of(result, word):
    return next(worker for worker in result["workers"] if word in worker["name"])


def worker_pid():
    return int(wait_for(lambda: Path("pid").exists() and Path("pid").read_text(), "a worker"))


def status_of(folder):
    return run_json("status", folder) if Path(folder, "nets/000001.safetensors").exists() else None
