#!/usr/bin/env python3
"""Measures play on a clock and the solver for docs/performance.md, with a net that you name.

Each figure is kept in WORK, and the same command goes on from there.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import PROGRAM, Figures, elo_text, finish, flipfarm, folder_for, kept, start
from speed import spread

PROBLEMS = 10
SELECTIVE_EMPTIES, SELECTIVE_GAMES = 24, 200
GREEDY_GAMES = 10_000
THREADS_GAMES = 20
CLOCKS = (0.05, 0), (0.7, 0), (0.1, 0.01)
MOVE_TIME = "time=20ms"
SPRT = ("--sprt", "0,30")


def duel(options: argparse.Namespace, player: str, opponent: str, *more: object) -> Figures:
    openings = options.data / "xot-large.txt"
    match = ("--games", options.games, "--openings", openings, *more)
    result = flipfarm("duel", player, opponent, *match)
    return {
        "games": result["games"],
        "score": result["score"],
        "elo": elo_text(result),
        "verdict": (result["sprt"] or {}).get("verdict"),
        "seconds_a_game": result["player_seconds"] / result["games"],
        "opponents_seconds_a_game": result["opponent_seconds"] / result["games"],
    }


def against_peer(options: argparse.Namespace) -> Figures:
    return duel(options, f"{options.net},tc={options.tc}", options.peer)


def against_baseline(options: argparse.Namespace) -> Figures:
    return duel(options, f"{options.net},{MOVE_TIME}", f"{options.baseline},{MOVE_TIME}")


def against_mcts(options: argparse.Namespace) -> Figures:
    player = f"{options.net},{MOVE_TIME}"
    return duel(options, player, f"{player},root=puct", *SPRT)


def against_greedy(options: argparse.Namespace) -> Figures:
    result = flipfarm("duel", options.net, "greedy", "--games", GREEDY_GAMES)
    return {key: result[key] for key in ("games", "losses")}


@contextlib.contextmanager
def gtp_engine(player: str) -> Iterator[Callable[[str], str]]:
    """Gives a function that sends a command and returns its answer."""
    with subprocess.Popen(
        [PROGRAM, "gtp", player], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as engine:

        def ask(command: str) -> str:
            assert engine.stdin and engine.stdout
            print(command, file=engine.stdin, flush=True)
            answer = engine.stdout.readline()
            engine.stdout.readline()
            if not answer.startswith("="):
                raise SystemExit(f"{command}: {answer}")
            return answer[1:].strip()

        yield ask


def least_time_left(net: str, seconds: float, increment: float, openings: list[str]) -> list[float]:
    """For each side of each game, on a clock that is kept outside the engines."""
    player = f"{net},tc={seconds}+{increment},threads=1"
    least: list[float] = []
    with gtp_engine(player) as black, gtp_engine(player) as white:
        engines = {"b": black, "w": white}
        for opening in openings:
            for ask in engines.values():
                ask("clear_board")
                for ply in range(len(opening) // 2):
                    ask(f"play {'bw'[ply % 2]} {opening[2 * ply : 2 * ply + 2]}")
            left = dict.fromkeys(engines, seconds)
            lowest = dict(left)
            mover, other, passes = "b", "w", 0
            while passes < 2:
                began = time.monotonic()
                move = engines[mover](f"genmove {mover}")
                left[mover] -= time.monotonic() - began
                lowest[mover] = min(lowest[mover], left[mover])
                left[mover] += increment
                engines[other](f"play {mover} {move}")
                passes = passes + 1 if move.lower() == "pass" else 0
                mover, other = other, mover
            least += lowest.values()
    return least


def flags(options: argparse.Namespace) -> Figures:
    """Whether `tc=` loses on time, with the pipe's delays counted against it."""
    openings = (options.data / "xot-large.txt").read_text().split()[: options.games]
    figures = {}
    for seconds, increment in CLOCKS:
        least = least_time_left(options.net, seconds, increment, openings)
        figures[f"{seconds}+{increment}"] = {
            "clocks": len(least),
            "lost": sum(it < 0 for it in least),
            "least_seconds": min(least),
        }
    return figures


def first_lines(source: Path, count: int, out: Path) -> Path:
    out.write_text("".join(source.read_text().splitlines(keepends=True)[:count]))
    return out


def wthor_games(options: argparse.Namespace, count: int) -> Path:
    games = options.work / "wthor.jsonl"
    flipfarm("convert", options.data / "WTH_2025.wtb", games)
    return first_lines(games, count, options.work / "first.jsonl")


def threads(options: argparse.Namespace) -> Figures:
    """Positions come from selective solves of 26 empty squares, too large to share out whole."""
    games = wthor_games(options, THREADS_GAMES)
    search = ("solve", games, "--empties", 26, "--proof", "selective", "--net", options.net)

    def rate(threads_each: int, processes: int = 1) -> float:
        started = [start(*search, "--threads", threads_each) for _ in range(processes)]
        return sum(float(it["nodes"] / it["seconds"]) for it in map(finish, started))

    rounds = [(rate(2), rate(1), rate(1, 2)) for _ in range(options.rounds)]
    player = f"{options.net},{MOVE_TIME}"
    return {
        "positions": spread([two / one for two, one, _ in rounds]),
        "two_processes": spread([apart / one for _, one, apart in rounds]),
        **duel(options, f"{player},threads=2", player, *SPRT, "--worker", "threads:2"),
    }


def solve(options: argparse.Namespace) -> Figures:
    """Both sides' times include their start."""
    source = options.data / "fforum-40-59.obf"
    problems = first_lines(source, PROBLEMS, options.work / "problems.obf")
    script = options.work.resolve() / "problems.scr"
    script.write_text("".join(f"{it.split(';')[0]}\n" for it in problems.read_text().splitlines()))

    def ours(*more: object) -> float:
        began = time.monotonic()
        if flipfarm("solve", problems, "--net", options.net, *more)["differences"]:
            raise SystemExit("a score differs from the file's")
        return time.monotonic() - began

    def zebra() -> float:
        began = time.monotonic()
        words = [*shlex.split(options.zebra), "-n", "1", "-script", script, f"{script}.out"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - began

    rounds = [(ours("--threads", 1), zebra(), ours("--threads", 2)) for _ in range(options.rounds)]
    return {
        "seconds": spread([one for one, _, _ in rounds]),
        "of_zebras_time": spread([one / theirs for one, theirs, _ in rounds]),
        "two_threads": spread([one / two for one, _, two in rounds]),
        "result_seconds": ours("--threads", 1, "--proof", "result"),
    }


def selective(options: argparse.Namespace) -> Figures:
    """WTHOR has the exact score of each game at 24 empty squares."""
    games = wthor_games(options, SELECTIVE_GAMES)
    result = flipfarm("solve", games, "--net", options.net, "--proof", "selective", "--threads", 1)
    pairs = [
        (it["score"], it["recorded"])
        for it in result["positions"]
        if it["empties"] == SELECTIVE_EMPTIES and it["recorded"] is not None
    ]
    return {
        "seconds_each": result["seconds"] / len(pairs),
        "right_score": sum(found == known for found, known in pairs) / len(pairs),
        "right_result": sum(a * b > 0 or a == b for a, b in pairs) / len(pairs),
    }


# Each with the option that it needs.
PARTS: dict[str, tuple[Callable[[argparse.Namespace], Figures], str]] = {
    "peer": (against_peer, "peer"),
    "baseline": (against_baseline, "baseline"),
    "mcts": (against_mcts, "net"),
    "threads": (threads, "net"),
    "solve": (solve, "zebra"),
    "selective": (selective, "net"),
    "greedy": (against_greedy, "net"),
    "flags": (flags, "net"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="a folder for figures")
    parser.add_argument("net", metavar="NET", help="a weight file")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public files")
    parser.add_argument("--part", action="append", choices=PARTS, required=True)
    parser.add_argument("--peer", metavar="PLAYER", help="an engine that keeps its own game clock")
    parser.add_argument("--tc", default="0.7", help="our clock against it")
    parser.add_argument("--baseline", metavar="NET", help="the net to compare with")
    parser.add_argument("--zebra", metavar="COMMAND", help="that runs scrzebra")
    parser.add_argument("--games", type=int, default=400, help="the most in a match")
    parser.add_argument("--rounds", type=int, default=3, help="of each speed")
    options = parser.parse_args()
    for part in options.part:
        if not getattr(options, PARTS[part][1]):
            parser.error(f"the part {part} needs --{PARTS[part][1]}")
    options.work.mkdir(parents=True, exist_ok=True)
    for part in options.part:
        measure, needed = PARTS[part]
        setup = options.net, getattr(options, needed), options.tc, options.games, options.rounds
        path = folder_for(options.work, *setup) / f"{part}.json"
        print(f"{part}: {json.dumps(kept(path, partial(measure, options)))}", flush=True)


if __name__ == "__main__":
    main()
