#!/usr/bin/env python3
"""What sharing out the training costs, in strength, memory and the manager's time.

strength: several learners against one, after the same games.
baseline: the defaults against an older program, at equal time. Keep the machine idle for it.
memory, share: a few more iterations of a trained run, on `exec:` workers alone.

Each part's results go to WORK/PART.json. The same command goes on after a stop; to measure a run
again, delete its folder in WORK.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import shlex
import shutil
import statistics
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import harness
from harness import Figures, finish, start

PARTS = ("strength", "baseline", "memory", "share")
SAMPLE_SECONDS = 0.1


def train(folder: Path, options: Sequence[object], program: Path | None = None) -> Figures:
    """With a program it is timed, and so starts again after a stop."""

    def measure() -> Figures:
        if program:
            shutil.rmtree(folder, ignore_errors=True)
        began = time.monotonic()
        result = finish(start("train", folder / "run", *options, program=program))
        figures = {key: result[key] for key in ("iterations", "games", "weights")}
        return figures | ({"seconds": time.monotonic() - began} if program else {})

    return {"run": str(folder / "run"), **harness.kept(folder / "figures.json", measure)}


def mean_of(matches: Sequence[Figures]) -> Figures:
    """The interval covers the duels' noise. The seeds' own results show that of training."""
    if any(it[key] is None for it in matches for key in ("elo", "elo_low", "elo_high")):
        return {}
    mean = statistics.mean(it["elo"] for it in matches)
    half = math.hypot(*((it["elo_high"] - it["elo_low"]) / 2 for it in matches)) / len(matches)
    return {"elo": mean, "elo_low": mean - half, "elo_high": mean + half}


def run_text(run: Figures) -> str:
    return f"{run['games']:,}" + (f" in {run['seconds']:.0f} s" if "seconds" in run else "")


def read_usage(pid: int, usage: Figures) -> None:
    """Of the process without its children. What has ended keeps its last figures."""
    with contextlib.suppress(OSError, IndexError):
        usage["cpu_seconds"] = harness.cpu_seconds(Path(f"/proc/{pid}/stat"))
        peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        usage["peak_megabytes"] = int(peak) / 1024


def watch_training(folder: Path, options: Sequence[object]) -> tuple[list[Figures], Figures]:
    """Samples of CPU time, and the peaks of memory. Workers add their ids to `pids`."""
    manager: Figures = {}
    workers: dict[str, Figures] = {}
    samples = []
    (folder / "pids").touch()
    with start("train", folder / "run", *options) as process:
        try:
            ended = None
            while not ended:
                time.sleep(SAMPLE_SECONDS)
                ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                read_usage(process.pid, manager)
                for pid in (folder / "pids").read_text().split():
                    read_usage(int(pid), workers.setdefault(pid, {}))
                own = manager["cpu_seconds"]
                total = own + sum(it.get("cpu_seconds", 0) for it in workers.values())
                samples.append({"time": time.time(), "manager": own, "all": total})
            finish(process)
        finally:
            process.kill()
    peak = max(it.get("peak_megabytes", 0) for it in workers.values())
    return samples, {"manager_megabytes": manager["peak_megabytes"], "worker_megabytes": peak}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.seeds = range(1, options.seeds + 1)

    def compare(self, groups: dict[str, list[tuple[Figures, Figures]]]) -> Figures:
        """Each group has a run and its opponent for each seed."""
        results, rows = {}, []
        for name, pairs in groups.items():
            seeds = []
            for seed, (run, other) in enumerate(pairs, 1):
                nets = run["weights"], other["weights"]
                match = harness.elo(self.options.work, *nets, self.options.games)
                seeds.append({"seed": seed, "run": run, "opponent": other, **match})
                games = {"Games": run_text(run), "The opponent's": run_text(other)}
                rows.append({"": name, "Seed": seed, **games, "Elo": harness.elo_text(match)})
            results[name] = {"seeds": seeds, **mean_of(seeds)}
            if len(seeds) > 1:
                rows.append({"": name, "Seed": "mean", "Elo": harness.elo_text(results[name])})
        harness.print_table(rows)
        return results

    def learn(self, learners: int, seed: int) -> Figures:
        settings = [f"--learners={learners}", f"--seed={seed}"]
        settings += [f"--iterations={self.options.iterations}"]
        settings += self.options.train if learners > 1 else []
        return train(harness.folder_for(self.options.work, *settings), settings)

    def strength(self) -> Figures:
        return self.compare(
            {
                f"{count} learners against one": [
                    (self.learn(count, seed), self.learn(1, seed))
                    for seed in (self.seeds if place == 0 else [1])
                ]
                for place, count in enumerate(self.options.learners)
            }
        )

    def race(self, minutes: float, seed: int) -> tuple[Figures, Figures]:
        settings = [f"--time={minutes:g}m", f"--seed={seed}"]
        folder, old = partial(harness.folder_for, self.options.work), self.options.baseline
        return (
            train(folder("defaults", *settings), settings, harness.PROGRAM),
            train(folder("baseline", old, *settings), settings, old),
        )

    def baseline(self) -> Figures:
        return self.compare(
            {
                f"{minutes:g} min against the baseline": [
                    self.race(minutes, seed) for seed in (self.seeds if place == 0 else [1])
                ]
                for place, minutes in enumerate(self.options.minutes)
            }
        )

    def go_on(self, folder: Path, learners: int, count: int, threads: int) -> Figures:
        trained = self.options.trained or self.learn(self.options.learners[0], 1)["run"]
        shutil.rmtree(folder, ignore_errors=True)
        before = finish(start("copy", trained, folder / "run"))
        options = [
            f"--learners={learners}",
            *[harness.exec_worker(folder / "pids", threads)] * count,
        ]
        options += [f"--iterations={before['iterations'] + self.options.more}", "--time=100h"]
        samples, peaks = watch_training(folder, [*options, *self.options.train])
        lines = harness.iterations_of(folder / "run")[before["iterations"] :]
        shutil.rmtree(folder / "run")
        # The first iteration also pays for loading the run.
        first, last = (harness.counters_at(samples, it["time"]) for it in (lines[0], lines[-1]))
        return {
            "games": lines[-1]["games"] - before["games"],
            **peaks,
            "manager_share": samples[-1]["manager"] / samples[-1]["all"],
            "steady_share": (last["manager"] - first["manager"]) / (last["all"] - first["all"]),
        }

    def farms(self, *shapes: tuple[int, int, int]) -> Figures:
        """Each shape is the learners, the workers and each one's threads."""
        results, options = {}, self.options
        source = options.trained or options.iterations
        for shape in shapes:
            name = "{} learners on {} x {} threads".format(*shape)
            words = name, options.more, "after", source, *options.train
            folder = harness.folder_for(options.work, *words)
            results[name] = harness.kept(
                folder / "figures.json", partial(self.go_on, folder, *shape)
            )
        harness.print_table(
            [
                {
                    "": name,
                    "Games": f"{it['games']:,}",
                    "Manager's MB": f"{it['manager_megabytes']:.0f}",
                    "A worker's MB": f"{it['worker_megabytes']:.0f}",
                    "Manager's share of CPU time": f"{it['manager_share']:.1%}",
                    "After the first iteration": f"{it['steady_share']:.1%}",
                }
                for name, it in results.items()
            ]
        )
        return results

    def memory(self) -> Figures:
        few, many, cores = self.options.learners[0], self.options.learners[-1], self.options.cores
        return self.farms((few, 1, cores), (many, cores, 1))

    def share(self) -> Figures:
        return self.farms((self.options.learners[0], self.options.cores, 1))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("work", type=Path, metavar="WORK", help="a folder for runs and figures")
    add("--part", action="append", choices=PARTS, help="default: all")
    add("--baseline", type=lambda it: Path(it).resolve(), metavar="PROGRAM")
    add("--seeds", type=int, default=3, help="for the first of --learners and of --minutes")
    add("--learners", type=int, nargs="+", default=[16, 64])
    add("--iterations", type=int, default=44, help="44 is the first with 500,000 games")
    add("--minutes", type=float, nargs="+", default=[1, 10], help="against the baseline")
    add("--games", type=int, default=harness.DUEL_GAMES, help="in each duel")
    add("--train", type=shlex.split, default=[], help="for several learners, as '--lag 1'")
    add("--trained", type=Path, metavar="RUN", help="default: the first of the part strength")
    add("--more", type=int, default=4, help="the iterations that go on from a trained run")
    add("--cores", type=int, default=16, help="the threads of those iterations' workers, in all")
    options = parser.parse_args()
    parts = options.part or PARTS
    if "baseline" in parts and not options.baseline:
        parser.error("the part baseline needs --baseline; give it, or choose others with --part")
    if options.more < 2:
        parser.error("--more must be at least 2")
    harness.exit_on_signals()
    bench = Bench(options)
    for part in parts:
        harness.write_json(options.work / f"{part}.json", getattr(bench, part)())


if __name__ == "__main__":
    main()
