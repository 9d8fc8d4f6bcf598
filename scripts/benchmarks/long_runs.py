#!/usr/bin/env python3
"""What more work buys a run: deeper self-play, and each doubling of its time.

Each figure is kept in WORK, and the same command goes on from there.
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import harness
from harness import Figures
from learners import train

PARTS = ("depth", "doublings")
DEPTH_ITERATIONS = 19  # the first with 100,000 games


def leads(options: argparse.Namespace, net: str, opponent: str) -> Figures:
    """In Elo, with MCTS and with alpha-beta."""
    matches = {harness.DUEL_BUDGET: options.games, f"time={options.time}": options.timed_games}
    return {
        budget: harness.elo_text(harness.elo(options.work, net, opponent, games, budget))
        for budget, games in matches.items()
    }


def depth(options: argparse.Namespace) -> list[Figures]:
    def net(sims: int, seed: int) -> str:
        settings = [f"--sims={sims}", f"--seed={seed}", f"--iterations={DEPTH_ITERATIONS}"]
        return str(train(harness.folder_for(options.work, *settings), settings)["weights"])

    rows = []
    for seed in range(1, options.seeds + 1):
        pair = net(options.sims, seed), net(10, seed)
        rows.append({"Simulations": options.sims, "Seed": seed, **leads(options, *pair)})
    return rows


def nearest(iterations: list[Figures], seconds: float) -> Figures:
    return min(iterations, key=lambda it: abs(math.log(it["seconds"] / seconds)))


def doublings(options: argparse.Namespace) -> list[Figures]:
    """Going back from the last net, each plays the kept one nearest to half its time."""
    nets = {int(it.stem): str(it) for it in (options.run / "nets").glob("*.safetensors")}
    kept = [it for it in harness.iterations_of(options.run) if it["iteration"] in nets]
    rows: list[Figures] = []
    later = kept[-1]
    while later["seconds"] >= 2 * kept[0]["seconds"] and len(rows) < options.points:
        earlier = nearest(kept[: kept.index(later)], later["seconds"] / 2)
        net, opponent = nets[later["iteration"]], nets[earlier["iteration"]]
        rows.append(
            {
                "Minutes": f"{later['seconds'] / 60:.1f}",
                "Games": f"{later['games']:,}",
                "Over the net of": f"{earlier['seconds'] / 60:.1f}",
                **leads(options, net, opponent),
            }
        )
        later = earlier
    return rows[::-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", type=Path, metavar="WORK", help="a folder for runs and figures")
    add("--part", action="append", choices=PARTS, required=True)
    add("--sims", type=int, default=64, help="of the deeper self-play")
    add("--seeds", type=int, default=1, help="of the part depth")
    add("--run", type=Path, help="a trained run, for the part doublings")
    add("--points", type=int, default=4, help="the most doublings")
    add("--games", type=int, default=10_000, help="in each duel of MCTS")
    add("--timed-games", type=int, default=1600, help="in each duel on a clock")
    add("--time", default="1ms", help="for a move in those")
    options = parser.parse_args()
    if "doublings" in options.part and not options.run:
        parser.error("the part doublings needs --run")
    harness.exit_on_signals()
    for part in options.part:
        harness.print_table({"depth": depth, "doublings": doublings}[part](options))


if __name__ == "__main__":
    main()
