"""Trains with the defaults, and plays the nets against NTest and solved positions."""

from __future__ import annotations

import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from harness import Figures, flipfarm

QUICK = "sims=400,exact=12"
SOLVED_EMPTIES = 18
SOLVED_GAMES = 500


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        try:
            total += path.stat().st_size
        except FileNotFoundError:
            continue  # pruned since it was listed
    return total


def train(run: Path, seconds: int, copy: Path, *options: object) -> Figures:
    """Extends the run to that total time, and copies out its net."""
    done = threading.Event()
    sizes = [0]

    def watch_disk() -> None:
        while not done.wait(1):
            sizes.append(folder_bytes(run))

    watcher = threading.Thread(target=watch_disk)
    watcher.start()
    try:
        result = flipfarm("train", run, "--time", f"{seconds}s", *options)
    finally:
        done.set()
        watcher.join()
    shutil.copy(result["weights"], copy)
    busy = result["play_seconds"] + result["train_seconds"]
    return {
        **{key: result[key] for key in ("seconds", "games", "peak_megabytes")},
        "training_share": result["train_seconds"] / result["seconds"],
        "upkeep_share": 1 - busy / result["seconds"],
        "disk_megabytes": max(*sizes, folder_bytes(run)) / 1e6,
        "weight_megabytes": copy.stat().st_size / 1e6,
    }


def duel(player: str, opponent: str, games: int, *options: object) -> Figures:
    result = flipfarm("duel", player, opponent, "--games", games, *options)
    keys = ("score", "elo", "elo_low", "elo_high", "player_seconds", "opponent_seconds")
    return {key: result[key] for key in keys}


@dataclass
class NTest:
    command: str
    openings: Path
    games: int

    def play(self, player: str, depth: int, games: int = 0) -> Figures:
        opponent = f"nboard:{depth}:{self.command}"
        return duel(player, opponent, games or self.games, "--openings", self.openings)

    def play_in_equal_time(self, net: Path, exact: int, depth: int) -> Figures:
        """Short matches estimate the simulations; a full one counts unless it overspends."""
        sims = 400
        for games in (30, 30, 30, *[self.games] * 3):
            player = f"sims={sims},exact={exact}"
            match = self.play(f"{net},{player}", depth, games)
            ratio = match["opponent_seconds"] / match["player_seconds"]
            if games == self.games and ratio > 0.95:
                break
            sims = max(1, round(0.95 * sims * ratio))
        return {"player": player, **match}


def write_solved(games: Path, size: int, out: Path) -> None:
    """Writes an OBF position from each of the first games, which must be transcripts."""
    first = out.with_suffix(".txt")
    first.write_text("".join(games.read_text().splitlines(keepends=True)[:SOLVED_GAMES]))
    solved = flipfarm("solve", first, "--size", size, "--empties", SOLVED_EMPTIES, "--skip-bad")
    lines = [f"{it['position']}; {it['move']}:{it['score']:+};\n" for it in solved["positions"]]
    out.write_text("".join(lines))


def grade(net: Path, positions: Path) -> Figures:
    """The net alone and with a search, never with the solver."""
    keys = ("positions", "right_result", "value_error", "best_move", "discs_lost")
    figures = {}
    for sims in (0, 400):
        result = flipfarm("evaluate", f"{net},sims={sims}", "--positions", positions)
        figures[f"sims={sims}"] = {key: result[key] for key in keys}
    return figures
