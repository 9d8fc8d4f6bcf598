"""Self-play and move generation. Each ratio is between neighbouring measurements."""

from __future__ import annotations

import re
import shlex
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import finish, flipfarm, start

Figures = dict[str, Any]

PERFT_DEPTH = 12
SELFPLAY_GAMES = 2000  # for each thread
EDAX_PATIENCE = "10m"
EDAX_OPTIONS = ["-n", "1", "-book-usage", "off", "-ponder", "off"]


def spread(values: Sequence[float]) -> Figures:
    return {"median": statistics.median(values), "least": min(values), "most": max(values)}


def selfplay_rate(net: Path, threads: int, processes: int) -> float:
    """Simulations a second, summed over processes that run side by side."""
    job = ["selfplay", f"{net},sims=32,exact=9", "--games", SELFPLAY_GAMES * threads]
    started = [start(*job, "--worker", f"threads:{threads}") for _ in range(processes)]
    return float(sum(it["simulations"] / it["seconds"] for it in map(finish, started)))


def selfplay(net: Path, rounds: int) -> Figures:
    rates = [
        (selfplay_rate(net, 1, 1), selfplay_rate(net, 2, 1), selfplay_rate(net, 1, 2))
        for _ in range(rounds)
    ]
    return {
        "simulations_per_second": spread([one for one, _, _ in rates]),
        "two_threads": spread([threads / one for one, threads, _ in rates]),
        "two_processes": spread([processes / one for one, _, processes in rates]),
    }


def edax_seconds(command: str, pattern: str, *options: object, script: str = "") -> float:
    """The time, as Edax itself prints it, that follows the pattern."""
    words = ["timeout", EDAX_PATIENCE, *shlex.split(command), *EDAX_OPTIONS, *map(str, options)]
    pipes = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipes, stdout=pipes, text=True) as edax:
        assert edax.stdin and edax.stdout
        print(script, file=edax.stdin, flush=True)
        for line in edax.stdout:
            if found := re.search(pattern + r"\s+(\d+):(\d+\.\d+)", line):
                edax.terminate()
                return 60 * int(found[1]) + float(found[2])
    raise SystemExit(f"{command} printed no time")


def compare(pairs: Sequence[tuple[float, float]]) -> Figures:
    return {
        "seconds": statistics.median(ours for ours, _ in pairs),
        "edax_seconds": statistics.median(theirs for _, theirs in pairs),
        "time_ratio": spread([ours / theirs for ours, theirs in pairs]),
    }


def perft(edax: str, rounds: int) -> Figures:
    """Edax's `perft` command, unlike its `count games`, has no hash table."""
    pairs = []
    for _ in range(rounds):
        ours = flipfarm("perft", PERFT_DEPTH)
        row = rf"^\s*{PERFT_DEPTH},.*-\s*\d+,"
        # Without a book file, Edax first searches the opening position at its level.
        theirs = edax_seconds(edax, row, "-l", 1, script=f"perft {PERFT_DEPTH}")
        pairs.append((ours["seconds"], theirs))
    return compare(pairs)
