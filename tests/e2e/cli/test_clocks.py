"""A net on a clock: its search and its solver, in every command that takes `time=` or `tc=`."""

import re
from pathlib import Path

import pytest

from support import fails, run, run_json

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


@pytest.mark.parametrize("settings", ["tc=0.05+0.001", "time=1ms,threads=2", "tc=0.05,root=puct"])
def test_a_search_on_a_clock_beats_its_bare_net(short_run, settings):
    result = run_json("duel", f"{short_run},{settings}", f"{short_run},sims=0", "--games", 12)
    assert (result["games"], result["repeatable"]) == (12, False)
    assert result["mean_margin"] > 0


@pytest.mark.threads
def test_a_search_on_two_threads_takes_the_place_of_two_games(hurried):
    """So no two games overlap, and their thinking fits in the match's time."""
    player = f"{hurried},threads=2"
    result = run_json("duel", player, player, "--games", 8, "--worker", "threads:2")
    assert 0 < result["player_seconds"] + result["opponent_seconds"] <= result["seconds"]


def test_a_store_tells_clocks_and_threads_apart(short_run):
    match = ["random", "--games", 2, "--store", "store"]
    first = run_json("duel", f"{short_run},tc=0.02", *match)
    assert run_json("duel", f"{short_run},tc=0.02,threads=1", *match)["digest"] == first["digest"]
    for other in "tc=0.02+0.001", "tc=0.02,threads=2":
        fails("duel", f"{short_run},{other}", *match, saying="store")


def test_self_play_takes_a_game_clock_but_no_threads(short_run):
    assert run_json("selfplay", f"{short_run},tc=0.02", "--games", 2)["simulations"] > 0
    fails("selfplay", f"{short_run},tc=1,threads=2", saying="leave out threads=")


@pytest.mark.parametrize("settings", ["time=24h", "tc=24h", "sims=1000000,exact=24"])
def test_a_controllers_clock_outranks_the_name(short_run, settings):
    """By the name alone, this would not end within the limit."""
    moves = [f"genmove {colour}" for colour in "bw" * 3]
    commands = ["time_settings 0.05 0 0", *["clear_board", *moves] * 20]
    output = run("gtp", f"{short_run},{settings}", input="\n".join(commands), timeout=LIMIT).stdout
    assert len(re.findall(r"= [a-h][1-8]", output)) == 120
    commands = ["set game (;TI[0.05];)", "go"] * 120
    output = run("nboard", f"{short_run},{settings}", input="\n".join(commands), timeout=LIMIT)
    assert output.stdout.count("=== ") == 120


def test_play_varies_its_games_and_hints_a_line(short_run):
    """The four first moves are equal, so twelve equal draws are all but impossible."""
    game = ["play", f"{short_run},time=5ms", "--colour", "white"]
    assert len({run_json(*game, input="quit")["moves"] for _ in range(12)}) > 1
    screen = run(*game, input="hint").stdout
    first, hint = re.search(r"plays (\w\d)", screen)[1], re.search(r"Hint: (\w\d)", screen)[1]
    line = re.search(r"Best line: (.*)", screen)[1].split()
    assert line[0] == hint
    assert run_json("play", "greedy", "--moves", " ".join([first, *line]), input="quit")["moves"]
