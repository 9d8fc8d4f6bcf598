"""A net's clock bounds its solver, in every command that takes `time=`."""

import re
from pathlib import Path

import pytest

from support import run, run_json

CASE = Path(__file__).parents[2] / "cases/24-empties.gtp"
# It leaves 24 empty squares, which take the solver seconds.
OPENING = "f5f6f7d6c3f3d3f4c5c6g4g3e6c4b4d2b5b6c2c1b3a5a4a3d1e1f2h4h2e2e3g5g6f1c7h5"
MOVES = [OPENING[i : i + 2] for i in range(0, len(OPENING), 2)]
# Forty such solves take minutes, and forty games on the clock a second or two.
LIMIT = 60


@pytest.fixture(scope="module")
def hurried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clocks") / "run"
    run("train", folder, "--iterations", 1, "--games", 4, "--sims", 2)
    return f"{folder},time=1ms,exact=24"


def test_a_match_does_not_wait_for_the_solver(hurried):
    result = run_json(
        "duel", hurried, hurried, "--games", 40, "--worker", "threads:1", timeout=LIMIT
    )
    assert result["games"] == 40


def test_gtp_does_not_wait_for_the_solver(hurried):
    """Each of the 40 random openings leaves another 24 empty squares to solve."""
    run("selfplay", "random", "--games", 40, "--out", "games.ggf")
    games = [
        re.findall(r"\b([BW])\[(\w\d)", game) for game in Path("games.ggf").read_text().splitlines()
    ]
    commands = ["clear_board", *CASE.read_text().splitlines()]
    for moves in (game for game in games if len(game) > 36):
        commands += ["clear_board", *(f"play {colour} {move}" for colour, move in moves[:36])]
        commands.append(f"genmove {moves[36][0]}")
    output = run("gtp", hurried, input="\n".join(commands), timeout=LIMIT).stdout
    assert "?" not in output
    assert len(re.findall(r"= [a-h][1-8]", output)) == commands.count("clear_board") > 30


def test_analyze_estimates_what_it_cannot_solve_in_time(hurried):
    Path("game.txt").write_text(OPENING + "b1\n")
    last = run_json("analyze", hurried, "game.txt")["games"][0]["moves"][-1]
    assert (last["empties"], last["exact"]) == (24, False)
    assert -64 <= last["value"] <= last["best_value"] <= 64


def test_hints_are_estimates_if_time_runs_out(hurried):
    commands = "".join(f"move {move}\n" for move in MOVES) + "hint 1\n"
    hint = run("nboard", hurried, input=commands).stdout.splitlines()[1].split()
    assert (hint[0], hint[-1]) == ("search", "1")
    screen = run("play", hurried, "--moves", OPENING, input="hint\n").stdout
    assert len(re.findall(r"^  [a-h][1-8] +[+-]\d+\.\d$", screen, re.MULTILINE)) == 8
