#!/usr/bin/env python3
"""How many games the manager takes in on one core, and its memory as the games add up."""

import argparse
import os
import shlex
import tempfile
import time
from pathlib import Path

from harness import PROGRAM, cpu_seconds, finish, flipfarm, start


def measure(player: str, games: int, worker_core: int) -> str:
    """The worker is a process on another core. /proc gives the use of the manager alone."""
    worker = f"exec:taskset -c {worker_core} {shlex.quote(str(PROGRAM))} worker --stdio"
    process = start("selfplay", player, "--games", games, "--worker", worker)
    proc = Path(f"/proc/{process.pid}")
    kilobytes = 0
    while (proc / "stat").read_text().rpartition(")")[2].split()[0] != "Z":
        for line in (proc / "status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                kilobytes = int(line.split()[1])
        time.sleep(0.05)
    used = cpu_seconds(proc / "stat")
    seconds = finish(process)["seconds"]
    return (
        f"{games} games: {games / seconds:.0f} games/s, {games / used:.0f} for each "
        f"second of the manager's CPU time, {kilobytes / 1024:.1f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=50000, help="of the smaller job")
    games = parser.parse_args().games
    manager_core, worker_core = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as run:
        flipfarm("train", run, "--iterations", 1, "--games", 20)
        os.sched_setaffinity(0, {manager_core})
        print("moves alone,", measure("random", games, worker_core))
        print("moves alone,", measure("random", 10 * games, worker_core))
        print("with training targets,", measure(f"{run},sims=0", games, worker_core))


if __name__ == "__main__":
    main()
