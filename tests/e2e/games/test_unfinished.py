"""What a job leaves when an engine fails or the user interrupts it."""

import contextlib
import json
import shlex
import sqlite3
from pathlib import Path

import pytest

from support import PROGRAM, fails, run, run_json

ENGINE = "gtp:sh engine"
SMALL = ("--size", 6, "--games", 8, "--worker", "threads:1")
DUEL = ("duel", "minimax,depth=1", ENGINE, *SMALL)
COUNTS = ("games", "wins", "draws", "losses")


def engine_lasts(games, then="exit"):
    """The engine plays as `greedy` does, and runs `then` when it is asked for one game more."""
    Path("begun").write_text("")
    Path("engine").write_text(
        "while read -r line; do\n"
        "  case $line in clear_board*)\n"
        f'    [ "$(wc -l <begun)" -lt {games} ] || {{ {then}; }}; echo >>begun;; esac\n'
        '  echo "$line"\n'
        f"done | {shlex.quote(str(PROGRAM))} gtp greedy --size 6\n"
    )


def broken(*command, saying="crashed", code=1):
    return json.loads(fails(*command, "--json", code=code, saying=saying).stdout)


def lines_of(path):
    return Path(path).read_text().splitlines()


def pick(result, *keys):
    return [result[key] for key in keys]


def test_an_engines_fault_keeps_the_games_and_every_older_file():
    engine_lasts(99)
    two_pairs = run_json(*DUEL[:-4], "--games", 4)
    whole = run_json(*DUEL, "--out", "games.txt")
    assert pick(whole, "complete", "games_file") == [True, "games.txt"]
    games = lines_of("games.txt")

    engine_lasts(5)
    result = broken(*DUEL, "--out", "games.txt", saying="5 finished games are in games.partial.txt")
    assert pick(result, "complete", "digest", "games_file") == [False, None, "games.partial.txt"]
    assert result["games"] == result["wins"] + result["draws"] + result["losses"] == 5
    assert pick(result, "pentanomial", "elo_low") == pick(two_pairs, "pentanomial", "elo_low")

    engine_lasts(3)
    text = fails(*DUEL, "--out", "games.txt", code=1, saying="games.partial-2.txt").stdout
    assert "score" in text and "3 of 8 games" in text
    assert lines_of("games.txt") == games
    assert lines_of("games.partial.txt") == games[:5]
    assert lines_of("games.partial-2.txt") == games[:3]


def test_without_a_finished_game_there_is_no_file_and_no_result():
    engine_lasts(0)
    assert fails(*DUEL, "--out", "games.txt", "--json", code=1, saying="crashed").stdout == ""
    assert sorted(path.name for path in Path().iterdir()) == ["begun", "engine"]


def test_a_stream_gets_the_finished_games():
    engine_lasts(3)
    output = fails(*DUEL, "--out", "-", "--json", code=1, saying="crashed").stdout.splitlines()
    assert [line.isalnum() for line in output] == [True, True, True, False]
    assert not list(Path().glob("*partial*"))


def test_games_that_out_cannot_take_go_to_the_current_folder():
    Path("gone").mkdir()
    engine_lasts(7, then="rmdir gone")
    result = broken(*DUEL, "--out", "gone/games.txt", saying="cannot write gone/games.txt", code=2)
    assert pick(result, "complete", "games_file") == [True, "duel.partial.ggf"]
    assert len(lines_of("duel.partial.ggf")) == 8


def test_games_of_different_pairs_are_not_taken_for_one():
    engine_lasts(99)
    run(*DUEL, "--store", "store", "--out", "all.jsonl")
    with contextlib.closing(sqlite3.connect("store/matches.sqlite")) as ledger, ledger:
        ledger.execute(f"DELETE FROM games WHERE key % {2**32} IN (0, 3, 4, 5)")
    engine_lasts(0)
    result = broken(*DUEL, "--store", "store", saying=["4 finished games are kept in store"])
    left = [lines_of("all.jsonl")[index] for index in (1, 2, 6, 7)]
    games = [json.loads(line) for line in left]
    margins = [it["result"] * (-1 if it["black"] == ENGINE else 1) for it in games]
    halves = [1 + (margin > 0) - (margin < 0) for margin in margins]
    assert pick(result, *COUNTS) == [4, halves.count(2), halves.count(1), halves.count(0)]
    assert result["pentanomial"] == [int(i == sum(halves[2:])) for i in range(5)]
    assert result["openings"] == 3
    assert run_json("export", "store", "--out", "left.jsonl")["games"] == 4
    assert lines_of("left.jsonl") == left


def test_evaluate_keeps_all_its_matches():
    evaluate = ("evaluate", "random", "--against", "greedy", "--against", ENGINE, *SMALL)
    engine_lasts(3)
    result = broken(*evaluate, saying="11 finished games are in evaluate.partial.ggf")
    assert [pick(it, "games", "complete") for it in result["matches"]] == [[8, True], [3, False]]
    assert not result["complete"] and len(lines_of(result["games_file"])) == 11
    engine_lasts(3)
    assert "unfinished: 3 of 8" in fails(*evaluate, code=1, saying="crashed").stdout


@pytest.mark.parametrize("games", [0, 3])
def test_a_tournament_is_ranked_as_far_as_it_got(games):
    tournament = ("tournament", "random", "greedy", ENGINE, *SMALL, "--out", "all.jsonl")
    engine_lasts(games)
    result = broken(*tournament)
    assert not result["complete"] and len(lines_of("all.partial.jsonl")) == 8 + games
    played = {it["name"]: it["games"] for it in result["ratings"]}
    assert played == {"random": 8 + games, "greedy": 8, ENGINE: games}
    assert all((it["elo"] is None) == (games == 0) for it in result["ratings"])
    engine_lasts(games)
    table = fails(*tournament, code=1, saying="all.partial-2.jsonl").stdout
    assert f"unfinished: {8 + games} of 24" in table and "nan" not in table
    assert not Path("all.jsonl").exists()


@pytest.mark.parametrize("command", [("duel", "greedy"), ("tournament", "greedy"), ("selfplay",)])
def test_ctrl_c_keeps_the_games(start, command):
    Path("games.txt").write_text("old")
    # A second is far more than the games need to reach the manager.
    engine_lasts(3, then="sleep 1; touch stuck; cat >/dev/null")
    program = start(*command, ENGINE, *SMALL, "--out", "games.txt", "--json")
    program.wait_for(Path("stuck").exists, "three games")
    program.interrupt()
    kept = len(lines_of("games.partial.txt"))
    assert 1 <= kept <= 3 and Path("games.txt").read_text() == "old"
    assert f"stopped after {kept} of 8 games" in program.stderr
    assert "in games.partial.txt, and games.txt is as it was" in program.stderr
    result = json.loads(program.stdout)
    assert pick(result.get("matches", [result])[0], "games", "complete") == [kept, False]
