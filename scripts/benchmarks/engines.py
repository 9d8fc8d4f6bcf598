#!/usr/bin/env python3
"""How much of a clock engines use, how fair a slow worker is, and what adjudication costs."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import subprocess

from harness import PROGRAM, elo_text, exit_on_signals, flipfarm, print_table

ONE_THREAD = "--worker=threads:1"
RIVALS = 3  # busy processes on the slow worker's core


def clocks(engines: list[str], games: int) -> None:
    rows: list[dict[str, object]] = []
    for engine in engines:
        match = flipfarm("duel", engine, "minimax", "--games", games, "--on-fault=lose", ONE_THREAD)
        used, given = match["player_seconds"], match["player_seconds_given"]
        rows.append(
            {
                "engine": match["player"],
                "seconds given": f"{given / games:.2f}",
                "used": f"{used / given:.0%}",
                "lost on time": match["faults"]["player"]["time"],
            }
        )
    print_table(rows)


def slow_worker(net: str, games: int) -> None:
    """A player on a clock meets one with a fixed budget, whose strength no worker changes."""
    match = ["duel", f"{net},tc=0.2+0.002", f"{net},sims=3000", "--games", games]
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    worker = "--worker=exec:" + shlex.join([*pinned, str(PROGRAM), "worker", "--stdio"])
    results = {"alone on its core": flipfarm(*match, worker)}
    speed = results["alone on its core"]["clock_speed"]
    with contextlib.ExitStack() as stack:
        for _ in range(RIVALS):
            rival = stack.enter_context(
                subprocess.Popen([*pinned, "yes"], stdout=subprocess.DEVNULL)
            )
            stack.callback(rival.kill)
        results["slow, scaled"] = flipfarm(*match, worker, "--clock-speed", speed)
        results["slow, not scaled"] = flipfarm(*match, worker, "--clock-speed", 0)
    print_table(
        [
            {
                "worker": name,
                "seconds given": f"{it['player_seconds_given'] / games:.3f}",
                "Elo": elo_text(it),
            }
            for name, it in results.items()
        ]
    )


def adjudication(net: str, games: int) -> None:
    rows: list[dict[str, object]] = []
    for empties in 0, 12, 16, 20:
        match = flipfarm("duel", net, net, "--games", games, "--adjudicate", empties, ONE_THREAD)
        solving = match["seconds"] - match["player_seconds"] - match["opponent_seconds"]
        rows.append({"--adjudicate": empties, "seconds a game": f"{solving / games:.4f}"})
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", action="append", help="a player with a clock; repeatable")
    parser.add_argument("--net", help="for the slow worker and adjudication")
    parser.add_argument("--games", type=int, default=10, help="of each engine")
    options = parser.parse_args()
    exit_on_signals()
    if options.engine:
        clocks(options.engine, options.games)
    if options.net:
        adjudication(options.net, 100)
        slow_worker(options.net, 200)


if __name__ == "__main__":
    main()
