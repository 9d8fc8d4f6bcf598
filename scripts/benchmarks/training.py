#!/usr/bin/env python3
"""Trains with the defaults, then measures memory, self-play speed and strength."""

import argparse
import statistics
import tempfile

from harness import finish, flipfarm, start


def rate(player: str, threads: int, processes: int) -> float:
    """Simulations a second, summed over processes that run side by side."""
    job = ["selfplay", player, "--games", 500 * threads, "--worker", f"threads:{threads}"]
    results = [finish(process) for process in [start(*job) for _ in range(processes)]]
    return float(sum(result["simulations"] / result["seconds"] for result in results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="1m", help="of training")
    parser.add_argument("--rounds", type=int, default=9, help="of speed measurements")
    parser.add_argument("--against", action="append", default=[], metavar="PLAYER")
    parser.add_argument("--openings", metavar="FILE")
    parser.add_argument("--games", type=int, default=100, help="against each opponent")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as run:
        trained = flipfarm("train", run, "--time", options.time)
        print(f"training: {trained['games']} games in {trained['peak_megabytes']:.0f} MB")

        player = f"{run},sims=32,exact=9"
        rounds = [
            (rate(player, 1, 1), rate(player, 2, 1), rate(player, 1, 2))
            for _ in range(options.rounds)
        ]
        print(f"one thread: {statistics.median(r[0] for r in rounds):.0f} simulations/s")
        for name, column in ("two threads", 1), ("two separate processes", 2):
            ratios = [r[column] / r[0] for r in rounds]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{name}: {statistics.median(ratios):.2f} times one thread ({spread})")

        openings = ["--openings", options.openings] if options.openings else []
        for opponent in options.against:
            match = ["duel", f"{run},sims=400,exact=12", opponent, "--games", options.games]
            print(f"against {opponent}: {flipfarm(*match, *openings)['score']:.1%}")


if __name__ == "__main__":
    main()
