"""--adjudicate gives the result of perfect play from so many empty squares."""

import shlex
from pathlib import Path

import pytest

from support import command_line, fails, run_json


def games(*arguments):
    result = run_json("duel", *arguments, "--games", 20, "--out", "games.txt")
    return result, Path("games.txt").read_text()


@pytest.mark.parametrize("size", [6, 8])
def test_it_changes_no_game_of_players_with_perfect_endgames(size):
    match = ["minimax,depth=2,exact=10", "greedy,exact=10", "--size", size]
    assert games(*match, "--adjudicate", 10)[1] == games(*match)[1]


def test_other_players_get_the_result_of_perfect_play():
    result, moves = games("minimax,depth=2", "greedy", "--adjudicate", 10)
    assert moves == games("minimax,depth=2,exact=10", "greedy,exact=10")[1]
    assert moves != games("minimax,depth=2", "greedy")[1]
    worker = "exec:" + shlex.join(command_line("worker", "--stdio", "--threads", 1))
    remote = games("minimax,depth=2", "greedy", "--adjudicate", 10, "--worker", worker)[0]
    assert result["repeatable"] and remote["digest"] == result["digest"]


def test_engines_are_not_asked_for_those_moves():
    script = f"tee -a log | {shlex.join(command_line('gtp', 'greedy'))}"
    engine = "gtp:" + shlex.join(["sh", "-c", script])
    games(engine, "minimax,depth=1", "--adjudicate", 12, "--worker", "threads:1")
    logs = Path("log").read_text().split("clear_board")[1:]
    assert len(logs) == 20
    assert max(it.count("play ") + it.count("genmove ") for it in logs) == 60 - 12


def test_a_store_keeps_to_its_rule():
    match = ["duel", "greedy", "random", "--games", 4, "--store", "store"]
    run_json(*match, "--adjudicate", 8)
    fails(*match, saying="--adjudicate 8")
    fails(*match, "--adjudicate", 25, saying="from 0 to 24")
