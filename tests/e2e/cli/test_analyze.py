"""Reviews of games, and rankings of the moves of positions."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

from support import fails, run, run_json

SOLVED_4X4 = -10  # for Black
START_4X4 = "-----OX--XO----- X"


def random_games(size, count):
    run("duel", "random", "random", "--size", size, "--games", count, "--out", "games.txt")


def assert_losses_explain_the_result(game):
    solved = [move for move in game["moves"] if move["exact"]]
    first = solved[0]
    perfect = first["best_value"] * (1 if first["mover"] == "black" else -1)
    lost = {side: game["totals"][side]["exact_lost"] for side in ("black", "white")}
    assert perfect - lost["black"] + lost["white"] == game["margin"]
    for side, total in lost.items():
        assert total == sum(move["lost"] for move in solved if move["mover"] == side)
    for move in solved:
        assert move["lost"] == move["best_value"] - move["value"] >= 0
        assert (move["lost"] == 0) == (move["best"] == move["move"])


def test_exact_losses_add_up_across_passes():
    random_games(4, 40)
    games = run_json("analyze", "perfect", "games.txt", "--size", 4)["games"]
    assert [game["index"] for game in games] == list(range(1, 41))
    passes = 0
    for game in games:
        assert game["moves"][0]["best_value"] == SOLVED_4X4
        assert_losses_explain_the_result(game)
        passes += sum(a["mover"] == b["mover"] for a, b in itertools.pairwise(game["moves"]))
    assert passes > 0
    text = run("analyze", "perfect", "games.txt", "--size", 4).stdout
    assert len(re.findall(r"(Black|White)  pass", text)) == passes
    lost = [game["totals"]["white"]["exact_lost"] for game in games]
    assert [int(discs) for discs in re.findall(r"White lost exactly (\d+)", text)] == lost


def test_a_net_estimates_until_the_solver_takes_over():
    run("train", "run", "--size", 6, "--iterations", 1, "--games", 8, "--sims", 4)
    random_games(6, 2)
    (game,) = run_json("analyze", "run,sims=8,exact=0", "games.txt", "--game", 2)["games"]
    assert all(move["exact"] == (move["empties"] <= 16) for move in game["moves"])
    assert_losses_explain_the_result(game)
    for side, totals in game["totals"].items():
        losses = [move["lost"] for move in game["moves"] if move["mover"] == side]
        assert min(losses) >= 0
        assert (totals["moves"], totals["lost"]) == (len(losses), pytest.approx(sum(losses)))
    hint = run("play", "greedy", "--coach", "run,sims=8", input="hint").stdout
    assert len(re.findall(r"\n  [a-f][1-6] +[+-]\d+\.\d", hint)) == 4
    Path("small.obf").write_text(START_4X4)
    fails("analyze", "run", "small.obf", saying=["small.obf:1", "plays on 6x6"])


def test_a_player_without_values_says_so():
    Path("short.txt").write_text("f5d6c3\n")
    assert "3 moves have no values" in run("analyze", "perfect", "short.txt").stderr
    (game,) = run_json("analyze", "minimax", "short.txt")["games"]
    assert game["margin"] is None
    assert [(move["value"], move["best"]) for move in game["moves"]] == [(None, None)] * 3


def test_positions_get_their_published_scores(data_file):
    path = data_file("fforum-1-19.obf")
    (position,) = run_json("analyze", "perfect", path, "--game", 1)["positions"]
    published = re.findall(r"(\w\d):([+-]\d+)", path.read_text().splitlines()[0].lower())
    ranked = [(move["move"], move["value"]) for move in position["moves"]]
    assert dict(ranked) == {move: int(score) for move, score in published}
    assert ranked == sorted(ranked, key=lambda pair: -pair[1])


def test_positions_with_a_pass_or_no_move():
    Path("odd.obf").write_text("OX-------------- X\nXX-------------- O\n")
    passed, over = run_json("analyze", "perfect", "odd.obf")["positions"]
    assert (passed["mover"], passed["after_pass"]) == ("white", True)
    assert passed["moves"] == [{"move": "c1", "value": 16, "exact": True}]
    assert over["moves"] == []


def test_bad_games_stop_it_or_are_skipped():
    Path("games.txt").write_text("f5d6\nf5f5\nf5f6\n")
    saying = ["games.txt:2", "f5"]
    assert fails("analyze", "greedy", "games.txt", "--json", saying=saying).stdout == ""
    fails("analyze", "greedy", "games.txt", "--game", 2, saying=saying)
    result = run_json("analyze", "greedy", "games.txt", "--skip-bad")
    assert ([game["index"] for game in result["games"]], result["skipped"]) == ([1, 3], 1)
    (third,) = run_json("analyze", "greedy", "games.txt", "--game", 3)["games"]
    assert third["moves"][1]["move"] == "f6"


def test_bad_input():
    Path("empty.txt").touch()
    fails("analyze", "greedy", "empty.txt", saying="holds no games")
    fails("analyze", "greedy", "missing.txt", saying="missing.txt")
    fails("analyze", "gtp:true", "empty.txt", saying="not values")


def test_games_are_reviewed_as_they_arrive(start):
    program = start("analyze", "greedy", "-", stdin=subprocess.PIPE)
    with program.process.stdin as pipe:
        pipe.write(b"f5d6c3d3c4f4f6f3e6e7" + b" " * 200 + b"\n")
        pipe.write((b"f5d6" + b" " * 200 + b"\n") * 1000)
        pipe.flush()
        program.wait_for(lambda: "Game 2" in program.stdout, "the first reviews")
    program.finish()
