#!/usr/bin/env python3
"""How busy a run keeps a farm that is too large to rent: a simulation from measured costs.

It measures a few iterations that go on from RUN, which should have played 100,000 games or more.
Keep the machine idle meanwhile. The costs are kept in WORK; to measure again, delete them.
"""

from __future__ import annotations

import argparse
import contextlib
import heapq
import itertools
import math
import shutil
import sqlite3
import statistics
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from harness import Figures, cpu_seconds, finish, start

LEARNERS, SMALL, LARGE, ITERATIONS = 16, 8000, 32000, 4  # of the runs that are measured
PLAYED_GAMES = 4000
PAYLOAD_SHARE = 0.93  # of a link, beside the headers of SSH, TCP/IP and Ethernet
RESULT_BYTES = 41  # that travel with a game's record
STEP_SECONDS = 0.005

# The program's own rules: see docs/training.md and docs/farm.md.
SHARE_GAMES, AUDIT_GAP, SUM_PARTS, RELAY_GROWTH = 2500, 50, 4, 3


def read_counters(pid: int, workers: list[str]) -> Figures:
    """The main thread runs the training loop. Of the others, the farm's has by far the most."""
    threads = {it.name: cpu_seconds(it / "stat") for it in Path(f"/proc/{pid}/task").iterdir()}
    return {
        "time": time.time(),
        "loop": threads.pop(str(pid)),
        "farm": max(threads.values(), default=0),
        "workers": sum(cpu_seconds(Path(f"/proc/{it}/stat")) for it in workers),
    }


def measure_iteration(folder: Path, trained: Path, games: int) -> Figures:
    """CPU seconds and bytes of one iteration. Two workers play the part of large hosts."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run, pids = folder / "run", folder / "pids"
    worker = harness.exec_worker(pids, LEARNERS // 2)
    options = [f"--from={trained}", f"--games={games}", f"--learners={LEARNERS}", worker, worker]
    options += [f"--iterations={ITERATIONS}", "--eval-every=0", "--trainer-threads=1"]
    samples = []
    with start("train", run, *options, "--audit-every=0") as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError, KeyError):  # while they start or end
                    samples.append(read_counters(process.pid, pids.read_text().split()))
                time.sleep(0.05)
            result = finish(process)
        finally:
            process.kill()
    figures = {key: max(it[key] for it in samples) / ITERATIONS for key in ("farm", "workers")}
    # The median leaves out the rare saving of the trainer's state.
    ends = [harness.counters_at(samples, it["time"])["loop"] for it in harness.iterations_of(run)]
    figures["loop"] = statistics.median(later - end for end, later in itertools.pairwise(ends))
    with contextlib.closing(sqlite3.connect(run / "ledger.sqlite")) as ledger:
        query = "SELECT avg(length(record)) FROM games WHERE simulations > 0"
        game_bytes = ledger.execute(query).fetchone()[0] + RESULT_BYTES
    figures |= {"game_bytes": game_bytes, "net_bytes": Path(result["weights"]).stat().st_size}
    shutil.rmtree(run)
    return figures


def measure_play(trained: Path, sims: int) -> Figures:
    player = f"{trained},sims={sims},exact=9,root=gumbel"
    result = harness.flipfarm("selfplay", player, "--games", PLAYED_GAMES)
    return {"seconds": result["cpu_seconds"] / PLAYED_GAMES}


@dataclass
class Cost:
    """The CPU seconds of one iteration are `fixed` plus `each` for every game."""

    fixed: float
    each: float

    @staticmethod
    def between(small: float, large: float) -> Cost:
        each = max(0, large - small) / (LARGE - SMALL)
        return Cost(max(0, small - each * SMALL), each)


@dataclass
class Costs:
    loop: Cost  # the manager's thread that deals out games, merges and writes
    farm: Cost  # the one that takes in results and sends shares
    learner: Cost
    play: float
    game_bytes: float
    net_bytes: float  # stands for each sum too, which is never larger


class Simulation:
    """Games flow as fast as free cores, the link and the farm's thread allow; all else is first."""

    def __init__(self, costs: Costs, hosts: int, threads: int, link: float) -> None:
        self.costs, self.hosts, self.cores, self.link = costs, hosts, hosts * threads, link
        self.learners = self.cores - self.cores // 16
        self.games = SHARE_GAMES * self.learners
        self.now = self.played = self.worked = 0.0
        self.nets = [0.0, 0.0]  # when each iteration's net is at the hosts; the lag is 1
        self.tasks: list[tuple[float, float]] = []  # when each learner starts and ends

    def step(self, takes_games: bool) -> None:
        costs = self.costs
        learning = sum(began <= self.now < ended for began, ended in self.tasks)
        rates = (
            (self.cores - learning) / costs.play,
            self.link / costs.game_bytes,
            1 / costs.farm.each,
        )
        waiting = self.games * sum(it <= self.now for it in self.nets) - self.played
        played = min(waiting, min(rates) * STEP_SECONDS) if takes_games else 0
        self.played += played
        self.worked += played * costs.play + learning * STEP_SECONDS
        self.now += STEP_SECONDS

    def wait(self, seconds: float, takes_games: bool = True) -> None:
        for _ in range(round(seconds / STEP_SECONDS)):
            self.step(takes_games)

    def relay_seconds(self) -> float:
        """A net or a state takes a third of its size, and a host serves two others at a time."""
        rounds = 1 + math.ceil(math.log(self.hosts, RELAY_GROWTH))
        return rounds * (2 * self.costs.net_bytes / 3 / self.link + self.costs.learner.fixed)

    def learn(self, state_arrives: float) -> None:
        """Shares leave one after another, and those of audits last."""
        costs = self.costs
        sending = SHARE_GAMES * costs.game_bytes / self.link
        seconds = costs.learner.fixed + costs.learner.each * SHARE_GAMES
        free, self.tasks = [state_arrives] * self.cores, []
        for place in range(self.learners + math.ceil(self.learners / AUDIT_GAP)):
            began = max(heapq.heappop(free), self.now + (place + 1) * sending)
            heapq.heappush(free, began + seconds)
            self.tasks.append((began, began + seconds))
        self.wait(max(free) - self.now)

    def gather(self) -> None:
        """A host adds its own changes, then those of others, and a few sums go to the manager."""
        costs, sums = self.costs, min(self.hosts, SUM_PARTS)
        fetched = math.ceil(self.hosts / sums) - 1
        self.wait(costs.learner.fixed * (1 + fetched) + fetched * costs.net_bytes / self.link)
        self.wait(sums * costs.net_bytes / self.link + costs.farm.fixed, takes_games=False)

    def iterate(self, number: int) -> None:
        state_arrives = self.now + self.relay_seconds()
        while self.played < number * self.games - 1:
            self.step(takes_games=True)
        self.wait(self.costs.loop.each * self.games)
        self.learn(state_arrives)
        self.gather()
        self.wait(self.costs.loop.fixed)
        self.nets.append(self.now + 2 * self.relay_seconds())

    def run(self) -> Figures:
        self.iterate(1)
        now, played, worked = self.now, self.played, self.worked
        for number in range(2, 12):
            self.iterate(number)
        seconds = self.now - now
        return {
            "busy": (self.worked - worked) / self.cores / seconds,
            "games_per_second": (self.played - played) / seconds,
        }


def measure(options: argparse.Namespace) -> dict[int, Costs]:
    """For each number of simulations. The first is the one that `train` takes."""

    def kept(name: str, number: int) -> Path:
        return harness.folder_for(options.work, name, number, options.run) / "figures.json"

    small, large = (
        harness.kept(path, partial(measure_iteration, path.parent, options.run, games))
        for games in (SMALL, LARGE)
        for path in [kept("games", games)]
    )
    plays = {
        sims: harness.kept(kept("sims", sims), partial(measure_play, options.run, sims))["seconds"]
        for sims in (10, *options.sims)
    }
    loop, farm, workers = (Cost.between(small[it], large[it]) for it in ("loop", "farm", "workers"))
    learner = Cost(workers.fixed / LEARNERS, workers.each - plays[10])
    sizes = large["game_bytes"], large["net_bytes"]
    return {sims: Costs(loop, farm, learner, play, *sizes) for sims, play in plays.items()}


def print_costs(costs: Costs) -> None:
    parts = {"Training loop": costs.loop, "Farm's thread": costs.farm, "A learner": costs.learner}
    harness.print_table(
        [
            {
                "": name,
                "ms an iteration": f"{it.fixed * 1e3:.0f}",
                "µs a game": f"{it.each * 1e6:.1f}",
            }
            for name, it in {**parts, "Self-play": Cost(0, costs.play)}.items()
        ]
    )
    print(f"A game travels as {costs.game_bytes:.0f} bytes.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="a folder for runs and figures")
    parser.add_argument("run", type=Path, metavar="RUN", help="a default run on 8x8")
    parser.add_argument("--hosts", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--threads", type=int, default=16, help="of each host")
    parser.add_argument("--gigabits", type=float, default=1, help="a second, on each link")
    parser.add_argument("--sims", type=int, nargs="*", default=[32, 100], help="beside the usual")
    options = parser.parse_args()
    harness.exit_on_signals()
    costs = measure(options)
    print_costs(costs[10])
    link = options.gigabits * 1e9 / 8 * PAYLOAD_SHARE
    rows: list[dict[str, object]] = []
    for hosts in options.hosts:
        rows.append({"Cores": hosts * options.threads})
        for sims, it in costs.items():
            result = Simulation(it, hosts, options.threads, link).run()
            text = f"{result['busy']:.0%} busy, {result['games_per_second']:,.0f} games/s"
            rows[-1][f"--sims {sims}"] = text
    harness.print_table(rows)


if __name__ == "__main__":
    main()
