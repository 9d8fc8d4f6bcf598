#!/usr/bin/env python3
"""Measures strength and speed for docs/performance.md. All parts take about 100 minutes.

Each figure is printed and added to WORK/figures.json. The same command goes on from there.
"""

from __future__ import annotations

import argparse
import json
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import plot
import speed
import strength
from harness import Figures, flipfarm
from strength import QUICK, NTest

PARTS = ("edax", "6x6", "8x8")
TIMES = {"15s": 15, "30s": 30, "1m": 60, "3m": 180, "10m": 600, "25m": 1500, "60m": 3600}
TIMES_6X6 = ("15s", "1m")
# By training time: the player, its `exact` at equal thinking time, and NTest's depth.
ROWS = {"1m": (QUICK, 10, 4), "10m": (QUICK, 12, 6), "60m": ("sims=10000,exact=16", 14, 10)}
SEEDED_ROWS = ("1m", "10m")
PLOT_DEPTH = 6


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work
        self.work.mkdir(parents=True, exist_ok=True)
        self.store = self.work / "figures.json"
        self.figures = json.loads(self.store.read_text()) if self.store.exists() else {}
        setup = {"games": options.games, "rounds": options.rounds}
        if self.figures.setdefault("setup", setup) != setup:
            raise SystemExit(f"{self.store} was made with {self.figures['setup']}; use a new WORK")
        self.times = [time for time, seconds in TIMES.items() if seconds <= TIMES[options.until]]

    def measure(self, name: str, method: Callable[[], Figures]) -> Figures:
        if name not in self.figures:
            self.figures[name] = method()
            self.store.write_text(json.dumps(self.figures, indent=1))
        figures: Figures = self.figures[name]
        rounded = json.loads(json.dumps(figures), parse_float=lambda it: round(float(it), 3))
        print(f"{name}: {json.dumps(rounded)}", flush=True)
        return figures

    def net(self, size: int, seed: int, time: str) -> Path:
        return self.work / f"{size}x{size}-{seed}-{time}.safetensors"

    def train(self, size: int, seed: int, time: str) -> Figures:
        run = self.work / f"{size}x{size}-{seed}"
        where = (run, TIMES[time], self.net(size, seed, time))
        method = partial(strength.train, *where, "--size", size, "--seed", seed)
        return self.measure(f"{size}x{size} seed {seed} {time}", method)

    def grade(self, size: int, time: str, positions: Path) -> None:
        method = partial(strength.grade, self.net(size, 1, time), positions)
        self.measure(f"{size}x{size} {time} on {positions.name}", method)

    def beside_edax(self) -> None:
        edax, rounds = self.options.edax, self.options.rounds
        self.measure("perft", partial(speed.perft, edax, rounds))

    def small_board(self) -> None:
        games, solved = self.work / "minimax.txt", self.work / "6x6-solved.obf"
        if not solved.exists():
            episodes = ["selfplay", "minimax,depth=4", "--size", 6, "--opening-share", 0.3]
            flipfarm(*episodes, "--games", strength.SOLVED_GAMES, "--out", games)
            strength.write_solved(games, 6, solved)
        for time in (it for it in TIMES_6X6 if it in self.times):
            self.train(6, 1, time)
            self.grade(6, time, solved)
            match = (f"{self.net(6, 1, time)},sims=400", "minimax,depth=6", self.options.games)
            self.measure(f"6x6 {time} against minimax", partial(strength.duel, *match))

    def play(self, ntest: NTest, seed: int, time: str, player: str, depth: int) -> Figures:
        method = partial(ntest.play, f"{self.net(8, seed, time)},{player}", depth)
        return self.measure(f"seed {seed} {time} {player} against depth {depth}", method)

    def point(self, ntest: NTest, seed: int, time: str) -> list[plot.Point]:
        """Empty after a clean sweep, whose Elo is not finite."""
        seconds = self.train(8, seed, time)["seconds"]
        match = self.play(ntest, seed, time, QUICK, PLOT_DEPTH)
        elos = [match[key] for key in ("elo", "elo_low", "elo_high")]
        return [] if None in elos else [plot.Point(time, seconds, *elos)]

    def full_board(self) -> None:
        ntest = NTest(self.options.ntest, self.options.data / "xot-large.txt", self.options.games)
        wthor, solved = self.options.data / "WTH_2025.wtb", self.work / "8x8-solved.obf"
        if not solved.exists():
            flipfarm("convert", wthor, self.work / "wthor.txt")
            strength.write_solved(self.work / "wthor.txt", 8, solved)
        seeds = range(1, self.options.seeds + 1)
        run, others = [], []
        for time in self.times:
            run += self.point(ntest, 1, time)
            if time not in ROWS:
                continue
            player, exact, depth = ROWS[time]
            scores = [self.play(ntest, 1, time, player, depth)["score"]]
            for seed in seeds[1:] if time in SEEDED_ROWS else ():
                others += self.point(ntest, seed, time)
                scores.append(self.play(ntest, seed, time, player, depth)["score"])
            print(f"{time} {player} against depth {depth}: mean {statistics.mean(scores):.1%}")
            equal = partial(ntest.play_in_equal_time, self.net(8, 1, time), exact, depth)
            self.measure(f"{time} in equal time against depth {depth}", equal)
            self.grade(8, time, solved)
            self.grade(8, time, wthor)
        net = self.net(8, 1, self.times[-1])
        rates = partial(speed.selfplay, net, 3 * self.options.rounds)
        self.measure(f"self-play of the {self.times[-1]} net", rates)
        title = f"Elo of {QUICK} against NTest at depth {PLOT_DEPTH}, with 95% intervals"
        if run:
            (self.work / "strength.svg").write_text(plot.draw(title, run, others))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="a folder for runs and figures")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public files")
    parser.add_argument("--ntest", metavar="COMMAND", help="in NBoard mode, without its book")
    parser.add_argument("--edax", metavar="COMMAND", help="with weights that are all zero")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--until", choices=TIMES, default="60m", help="the longest training")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=400, help="in each match")
    parser.add_argument("--rounds", type=int, default=3, help="of each speed")
    options = parser.parse_args()
    parts = options.part or PARTS
    for part, peer in ("edax", "edax"), ("8x8", "ntest"):
        if part in parts and not getattr(options, peer):
            parser.error(f"the part {part} needs --{peer}; give it, or choose others with --part")
    bench = Bench(options)
    methods = {"edax": bench.beside_edax, "6x6": bench.small_board, "8x8": bench.full_board}
    for part in parts:
        methods[part]()


if __name__ == "__main__":
    main()
