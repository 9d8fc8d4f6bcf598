#!/usr/bin/env python3
"""Time and memory of `convert` on N games and on ten times as many, for each format."""

import argparse
import tempfile
from pathlib import Path

from harness import flipfarm

FORMATS = ["txt", "ggf", "pgn", "wtb", "jsonl"]
DISTINCT = 1000


def measure(folder: Path, games: int) -> dict[str, tuple[float, float]]:
    """CPU seconds and peak megabytes of reading and writing each format."""
    sample = (folder / "sample.txt").read_bytes()
    with (folder / "games.txt").open("wb") as out:
        for _ in range(games // DISTINCT):
            out.write(sample)
    figures = {}
    for ending in FORMATS:
        source, copy = folder / f"in.{ending}", folder / f"out.{ending}"
        flipfarm("convert", folder / "games.txt", source)
        result = flipfarm("convert", source, copy)
        assert result["games"] == games
        figures[ending] = (result["cpu_seconds"], result["peak_megabytes"])
        source.unlink()
        copy.unlink()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=20, help="N, in thousands of games")
    games = parser.parse_args().thousands * DISTINCT
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flipfarm("selfplay", "random", "--games", DISTINCT, "--out", folder / "sample.txt")
        few, many = measure(folder, games), measure(folder, 10 * games)
    print(f"| Format | CPU s, {games:,} games | CPU s, {10 * games:,} | Ratio | Peak MB |")
    print("|---|---|---|---|---|")
    for ending in FORMATS:
        (short, small), (long, large) = few[ending], many[ending]
        print(
            f"| {ending} | {short:.2f} | {long:.2f} | {long / short:.1f} "
            f"| {small:.1f}, {large:.1f} |"
        )


if __name__ == "__main__":
    main()
