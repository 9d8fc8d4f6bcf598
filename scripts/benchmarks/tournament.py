#!/usr/bin/env python3
"""How busy a tournament of 45 short matches keeps 16 workers. It needs Docker.

Each worker is a container with a tenth of a core. Over the whole command, it gives the share of
that CPU time which the workers use, and the share of their time that goes into recorded games,
against which loading nets, audits and copies also count.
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
import uuid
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
def started_worker(image: str, pipes: Path) -> Iterator[tuple[str, int]]:
    """The --worker and process id of a container that has already said hello on a pipe."""
    paths = [pipes.with_suffix(suffix) for suffix in (".in", ".out")]
    for path in paths:
        os.mkfifo(path)
    source, sink = (os.open(path, os.O_RDWR) for path in paths)
    name = f"flipfarm-benchmark-{uuid.uuid4()}"
    limits = ["--name", name, "--network", "none", *harness.THROTTLE]
    words = ["docker", "run", "-i", "--rm", *limits, image, "/worker", "--stdio", "--threads=1"]
    with subprocess.Popen(words, stdin=source, stdout=sink, stderr=subprocess.DEVNULL) as container:
        try:
            if not select.select([sink], [], [], 30)[0]:
                raise SystemExit("a container did not start")
            pid = subprocess.check_output(["docker", "inspect", "-f", "{{.State.Pid}}", name])
            words = ["sh", "-c", 'cat "$1" & cat >"$0"', *map(str, paths)]
            yield "exec:" + shlex.join(words), int(pid)
        finally:
            container.terminate()
            os.close(source)
            os.close(sink)


def cpu_seconds(pids: list[int]) -> float:
    fields = [Path(f"/proc/{pid}/stat").read_text().split() for pid in pids]
    return sum(int(it[13]) + int(it[14]) for it in fields) / os.sysconf("SC_CLK_TCK")


def measure(program: Path, players: list[str], games: int) -> str:
    harness.PROGRAM = program
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        image = stack.enter_context(worker_image(program))
        workers = [
            stack.enter_context(started_worker(image, folder / str(i))) for i in range(WORKERS)
        ]
        options = [f"--worker={worker}" for worker, _ in workers]
        pids = [pid for _, pid in workers]
        began, used = time.monotonic(), cpu_seconds(pids)
        matches = harness.flipfarm("tournament", *players, "--games", games, *options)["matches"]
        seconds, used = time.monotonic() - began, cpu_seconds(pids) - used
    thinking = sum(match["player_seconds"] + match["opponent_seconds"] for match in matches)
    busy, useful = used / harness.CORE_SHARE / WORKERS / seconds, thinking / WORKERS / seconds
    return f"{seconds:.1f} s, {busy:.1%} busy, {useful:.1%} in recorded games"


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
        fields = {
            "nets": [f"{folder}@{i + 1},sims={options.sims}" for i in range(PLAYERS)],
            "minimax": [f"minimax,depth=6,exact={i}" for i in range(PLAYERS)],
        }
        for name, players in fields.items():
            for program in programs:
                print(f"{name}, {program}: {measure(program, players, options.games)}", flush=True)


if __name__ == "__main__":
    main()
