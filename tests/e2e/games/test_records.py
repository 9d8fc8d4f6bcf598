"""What files of games say beside the moves: dates, clocks, times, values and endings."""

import json
import re
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support import run, run_json
from support.engines import engine_command


def games_of(path):
    return [json.loads(it) for it in run("convert", path, "-", "--to", "jsonl").stdout.splitlines()]


def assert_survives(path):
    games = games_of(path)
    for ending in "pgn", "ggf", "jsonl":
        run("convert", path, f"copy.{ending}")
        assert games_of(f"copy.{ending}") == games
    return games


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nets") / "run"
    run("train", folder, "--size", 6, "--iterations", 1, "--games", 8, "--sims", 4)
    return folder


def test_a_match_is_recorded_in_full(net):
    players = (f"{net},tc=0.2+0.01,threads=1,name=net", "greedy")
    options = ("--games", 4, "--adjudicate", 6, "--on-fault", "lose", "--store", "store")
    before = datetime.now(timezone.utc).replace(microsecond=0)
    result = run_json("duel", *players, *options, "--out", "games.pgn")
    run("export", "store", "--out", "games.ggf")
    games = assert_survives("games.pgn")
    assert games_of("games.ggf") == games
    assert [game["round"] for game in games] == ["1", "1", "2", "2"]
    assert [game["black_clock"] for game in games] == ["0.2+0.01", "-"] * 2
    assert [game["white_clock"] for game in games] == ["-", "0.2+0.01"] * 2
    openings = run("openings", "--size", 6, "--count", 2).stdout.split()
    seconds = 0
    for index, game in enumerate(games):
        began = datetime.strptime(game["date"] + "+0000", "%Y.%m.%d_%H:%M:%S.UTC%z")
        assert before <= began <= datetime.now(timezone.utc)
        assert game["moves"][: 2 * game["book_moves"]] == openings[index // 2]
        assert game.get("adjudicated_from", 27) == 27  # unless the game is over by then
        chosen = range(game["book_moves"], min(26, len(game["moves"]) // 2))
        assert [i for i, it in enumerate(game["move_seconds"]) if it is not None] == list(chosen)
        seconds += sum(filter(None, game["move_seconds"]))
    assert any("adjudicated_from" in game and any(game["move_values"]) for game in games)
    assert seconds == pytest.approx(result["player_seconds"] + result["opponent_seconds"], abs=0.1)


def test_a_value_is_the_movers_margin():
    run("duel", "perfect", "perfect", "--size", 4, "--games", 6, "--out", "games.ggf")
    for line in Path("games.ggf").read_text().splitlines():
        margin = float(re.search(r"RE\[(.*?)\]", line)[1])
        values = re.findall(r"([BW])\[\w\d/(-?[\d.]+)/", line)
        assert {float(it) * (1 if side == "B" else -1) for side, it in values} == {margin}


def test_episodes_have_rounds_and_values(net):
    run("selfplay", f"{net},sims=4", "--games", 3, "--out", "games.pgn")
    games = assert_survives("games.pgn")
    assert [game["round"] for game in games] == ["1", "2", "3"]
    assert all(any(game["move_values"]) and "clock" not in game for game in games)


def test_a_runs_games_have_their_openings_and_values(net):
    run("export", net, "--out", "games.ggf")
    games = assert_survives("games.ggf")
    assert any("book_moves" in game for game in games)
    for game in games:
        values, book = game["move_values"], game.get("book_moves", 0)
        assert values[:book] == [None] * book and any(values) and "move_seconds" not in game


@pytest.mark.parametrize("ending", ["txt", "wtb", "jsonl"])
def test_the_other_formats_stay_the_same_on_any_farm(ending):
    duel = ("duel", "minimax,depth=2", "random", "--games", 4)
    run(*duel, "--out", f"plain.{ending}")
    run(*duel, "--out", f"stored.{ending}", "--store", "store", "--worker", "threads:1")
    day = 4 if ending == "wtb" else 0
    assert Path(f"plain.{ending}").read_bytes()[day:] == Path(f"stored.{ending}").read_bytes()[day:]


@pytest.mark.parametrize("ending", ["txt", "wtb", "jsonl", "pgn", "ggf"])
def test_a_crash_is_a_loss_in_every_format(ending):
    last_words = 'genmove*) echo "]} 32-32 ;) (; {[Event" >&2; exit 3;; *) printf "=\\n\\n";;'
    engine = f"gtp:{engine_command(last_words)}"
    run("duel", engine, "greedy", "--games", 2, "--on-fault", "lose", "--out", f"games.{ending}")
    games = assert_survives(f"games.{ending}")
    assert [game["result"] for game in games] == [-64, 64]
    for game in games if ending not in ("txt", "wtb") else []:
        assert game["ending"] == "crashed" and "32-32" in game["ending_details"]


def test_a_servers_times_and_values_survive(data_file):
    def notes(path):
        moves = re.findall(r"(?<=\])([BW])\[(\w\w)\w*(/[^\]]*)\]", Path(path).read_text())
        return [(side, move.lower(), rest) for side, move, rest in moves]

    original = data_file("ntest-TestGames.ggf")
    run("convert", original, "games.pgn")
    run("convert", "games.pgn", "games.jsonl")
    run("convert", "games.jsonl", "games.ggf")
    assert notes("games.ggf") == notes(original) and len(notes(original)) == 721
    assert '[Date "2003.12.15"]' in Path("games.pgn").read_text()
    assert "DT[2003.12.15_12:33:18.MST]" in Path("games.ggf").read_text()


def test_comments_of_other_programs():
    Path("games.pgn").write_text(
        '[Date "2024.05.06"]\n[GameStartTime "2024-05-06T07:08:09.123 CEST"]\n'
        '[TimeControl "60+1"]\n[Result "0-1"]\n[Termination "abandoned"]\n'
        "1. f5 { book } d6 {+0.31/12\n0.52s} (f6 {-9.00/1 9s}) 2. c3 {-M4/15, 1.5s, n=7}\n"
        "d3 {1/2} 3. c4 {book, what a move} f4 {0.00/3 0s, Black disconnects} 0-1\n\n"
        '[Result "0-1"]\n[Termination "Abandoned"]\n1. f5 {White has 2s} 0-1\n'
    )
    engines, people = assert_survives("games.pgn")
    assert engines == {
        "size": 8,
        "moves": "f5d6c3d3c4f4",
        "result": -64,
        "ending": "crashed",
        "date": "2024.05.06_07:08:09.CEST",
        "clock": "60+1",
        "book_moves": 1,
        "move_values": [None, 0.31, None, None, None, 0],
        "move_seconds": [None, 0.52, 1.5, None, None, 0],
    }
    assert people == {"size": 8, "moves": "f5", "result": -64, "ending": "resigned"}
    assert "TI[01:00/00:01]" in Path("copy.ggf").read_text()


def test_notes_may_be_numbers_in_quotes():
    Path("games.jsonl").write_text('{"moves":"f5d6","book_moves":"1","move_values":["","-1.5"]}')
    (game,) = games_of("games.jsonl")
    assert (game["book_moves"], game["move_values"]) == (1, [None, -1.5])


def test_notes_that_make_no_sense_are_dropped():
    plain = {"size": 8, "moves": "f5"}
    odd = {"book_moves": 2, "adjudicated_from": "x", "move_values": [1e99, 3], "move_seconds": [-1]}
    Path("games.jsonl").write_text(json.dumps({**plain, **odd, "pass_seconds": [1]}))
    Path("games.ggf").write_text("(;XO[-1]XF[hung]XR[why]B[f5/nan/1:30];)")
    Path("games.sgf").write_text("(;GM[2]TB[aa];B[f5])")
    assert [games_of(f"games.{ending}") for ending in ("jsonl", "ggf", "sgf")] == [[plain]] * 3
