#!/usr/bin/env python3
"""How busy a tournament of 45 short matches keeps 16 workers. It needs Docker.

Each worker is a container with a tenth of a core. Busy is the thinking time of the recorded games
over the workers' time, so waits, transfers, audits and copies all count against it.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import select
import shlex
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness

WORKERS = 16
PLAYERS = 10


@contextlib.contextmanager
def worker_image(program: Path) -> Iterator[str]:
    """An image that holds only the static worker beside the program."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(program.with_name("flipfarm-worker"), "worker")
    image = subprocess.check_output(["docker", "import", "-"], input=archive.getvalue())
    try:
        yield image.decode().strip()
    finally:
        subprocess.run(
            ["docker", "rmi", "-f", image.strip()], stdout=subprocess.DEVNULL, check=True
        )


@contextlib.contextmanager
def started_worker(image: str, pipes: Path) -> Iterator[str]:
    """A container that has said hello on a pipe, so that its start is no part of the time."""
    paths = [pipes.with_suffix(suffix) for suffix in (".in", ".out")]
    for path in paths:
        os.mkfifo(path)
    source, sink = (os.open(path, os.O_RDWR) for path in paths)
    limits = ["--network", "none", "--cpu-period", "20000", "--cpu-quota", "2000"]
    words = ["docker", "run", "-i", "--rm", *limits, image, "/worker", "--stdio", "--threads=1"]
    with subprocess.Popen(words, stdin=source, stdout=sink, stderr=subprocess.DEVNULL) as container:
        try:
            if not select.select([sink], [], [], 30)[0]:
                raise SystemExit("a container did not start")
            yield "exec:" + shlex.join(["sh", "-c", 'cat "$1" & cat >"$0"', *map(str, paths)])
        finally:
            container.terminate()
            os.close(source)
            os.close(sink)


def measure(program: Path, players: list[str], games: int) -> str:
    harness.PROGRAM = program
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        image = stack.enter_context(worker_image(program))
        workers = []
        for number in range(WORKERS):
            workers += [
                "--worker",
                stack.enter_context(started_worker(image, folder / f"{number}")),
            ]
        began = time.monotonic()
        matches = harness.flipfarm("tournament", *players, "--games", games, *workers)["matches"]
        seconds = time.monotonic() - began
    thinking = sum(match["player_seconds"] + match["opponent_seconds"] for match in matches)
    return f"{thinking / WORKERS / seconds:.1%} busy, {len(matches)} matches in {seconds:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20, help="in each match")
    parser.add_argument("--sims", type=int, default=800)
    parser.add_argument("--old", type=Path, help="another build of flipfarm to measure")
    options = parser.parse_args()
    programs = [harness.PROGRAM, *([options.old.resolve()] if options.old else [])]
    with tempfile.TemporaryDirectory() as folder:
        # The older program trains, since it may not read what the newer one writes.
        harness.PROGRAM = programs[-1]
        harness.flipfarm("train", folder, "--iterations", PLAYERS, "--keep", PLAYERS)
        players = [f"{folder}@{i + 1},sims={options.sims}" for i in range(PLAYERS)]
        for program in programs:
            print(f"{program}: {measure(program, players, options.games)}", flush=True)


if __name__ == "__main__":
    main()
