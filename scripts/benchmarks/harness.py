"""What the benchmarks share. They run $FLIPFARM, or else build/flipfarm."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FLIPFARM") or ROOT / "build" / "flipfarm").resolve()

CORE_SHARE = 0.1
THROTTLE = (f"--cpus={CORE_SHARE}",)  # for `docker run`
DUEL_GAMES, DUEL_SIMS = 4000, 48
DUEL_BUDGET = f"sims={DUEL_SIMS}"

Figures = dict[str, Any]


def start(
    *arguments: object, prefix: Sequence[str] = (), program: Path | None = None
) -> subprocess.Popen[bytes]:
    words = [str(word) for word in (*prefix, program or PROGRAM, *arguments, "--json")]
    return subprocess.Popen(words, stdout=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes]) -> dict[str, Any]:
    with process:
        try:
            output = process.communicate()[0]
        finally:
            process.kill()
    if process.returncode != 0:
        raise SystemExit(f"{process.args!r} failed")
    result: dict[str, Any] = json.loads(output)
    return result


def flipfarm(*arguments: object) -> dict[str, Any]:
    """The command's result, with `peak_megabytes` and `cpu_seconds` added.

    They come from GNU time, since the peak of Python's own child would include Python's memory.
    """
    with tempfile.NamedTemporaryFile("r") as usage:
        result = finish(start(*arguments, prefix=["time", "-f", "%M %U %S", "-o", usage.name]))
        kilobytes, user, system = map(float, usage.read().split())
    return {**result, "peak_megabytes": kilobytes / 1024, "cpu_seconds": user + system}


def exec_worker(pids: Path, threads: int) -> str:
    """The option for a static worker that adds its process id to a file."""
    static = PROGRAM.with_name("flipfarm-worker")
    words = ["sh", "-c", 'echo $$ >>"$0"; exec "$@"', str(pids), str(static), "--stdio"]
    return f"--worker=exec:{shlex.join(words)} --threads={threads} --cache-mb=0"


def cpu_seconds(stat: Path) -> float:
    """From a `stat` file in /proc, without children."""
    fields = stat.read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def exit_on_signals() -> None:
    """Makes a signal unwind the script, which then ends what it has started."""
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda got, _: sys.exit(128 + got))


def folder_for(work: Path, *words: object) -> Path:
    """Named for all that decides a measurement, so that other options never get its figures."""
    return work.resolve() / "-".join(re.findall(r"[\w.]+", " ".join(map(str, words))))


def write_json(path: Path, figures: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_text(json.dumps(figures, indent=1) + "\n")
    partial.replace(path)


def kept(path: Path, measure: Callable[[], Figures]) -> Figures:
    """The figures in that file, which are measured only if it is missing."""
    if not path.exists():
        print(f"measuring {path}", file=sys.stderr, flush=True)
        write_json(path, measure())
    figures: Figures = json.loads(path.read_text())
    return figures


def elo(work: Path, net: str, opponent: str, games: int, budget: str = DUEL_BUDGET) -> Figures:
    """Of one weight file against another. The result is kept under their contents."""

    def duel() -> Figures:
        players = (f"{it},{budget}" for it in (net, opponent))
        result = finish(start("duel", *players, "--games", games))
        return {key: result[key] for key in ("elo", "elo_low", "elo_high")}

    names = (hashlib.sha256(Path(it).read_bytes()).hexdigest()[:16] for it in (net, opponent))
    return kept(work / "duels" / f"{'-'.join(names)}-{games}-{budget}.json", duel)


def elo_text(match: Figures) -> str:
    """After a clean sweep, Elo is not finite."""
    values = (match.get(key) for key in ("elo", "elo_low", "elo_high"))
    return "{} ({} to {})".format(*("?" if it is None else f"{it:+.0f}" for it in values))


def iterations_of(run: Path) -> list[Figures]:
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["event"] == "iteration"]


def counters_at(samples: Sequence[Figures], time: float) -> Figures:
    """Interpolated between samples of running totals, each with its `time`."""
    after = next((i for i, it in enumerate(samples) if it["time"] >= time), len(samples) - 1)
    first, second = samples[max(after - 1, 0)], samples[after]
    share = min(1, (time - first["time"]) / (second["time"] - first["time"] or 1))
    return {key: value + share * (second[key] - value) for key, value in first.items()}


def print_table(rows: Sequence[dict[str, object]]) -> None:
    """The first row's keys are the headings."""
    lines = [list(rows[0]), *([str(row.get(key, "")) for key in rows[0]] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip())
    print(flush=True)
