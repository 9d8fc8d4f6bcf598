"""Game files: convert, and the same formats in --openings, --out and solve."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

from support import command_line, fails, run, run_json

FORMATS = ["txt", "ggf", "pgn", "wtb", "jsonl"]
WIPEOUT = "e6f4e3f6g5d6e7f5c5"  # over at 13-0
WITH_PASS = "d3c3b3b2f5a3a1c1e3"
BOARD = "-" * 27 + "OX------XO" + "-" * 27
CUSTOM = "-" * 27 + "XO------OX" + "-" * 27 + " O"
CLEAN = {
    "txt": f"{WITH_PASS}\n",
    "ggf": "1 (;GM[Othello]PB[René]B[d3]W[c3]B[b3]W[b2]\nB[f5]W[a3]B[a1]W[c1]B[pass]W[e3//1];)\n",
    "pgn": '[Black "René"]\n1. d3 c3 2.b3 b2! {a\nnote} 3. f5 (3. b1) a3\n4. a1 c1 5. -- e3 *\n',
    "jsonl": '{"black":"René","moves":"d3 c3 b3 b2 f5 a3 a1 c1 pass e3"}\n',
}


def save(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def games_of(path, *options):
    output = run("convert", path, "-", "--to", "jsonl", *options, encoding="utf-8").stdout
    return [json.loads(line) for line in output.splitlines()]


def ggf(moves, tags=""):
    pairs = [f"{'BW'[i // 2 % 2]}[{moves[i : i + 2]}]" for i in range(0, len(moves), 2)]
    return f"(;GM[Othello]{tags}{''.join(pairs)};)"


def test_wthor_games_replay_to_their_scores(data_file):
    path = data_file("WTH_2025.wtb")
    records = list(struct.iter_unpack("<3H2B60s", path.read_bytes()[16:]))
    # A transcript has no result, so these come from the moves alone.
    assert run_json("convert", path, "games.txt")["games"] == 2010
    assert [game["result"] for game in games_of("games.txt")] == [2 * r[3] - 64 for r in records]
    keys = ["event_id", "black_id", "white_id", "theory_score", "theory_empties", "date"]
    assert [[game[key] for key in keys] for game in games_of(path)] == [
        [*r[:3], 2 * r[4] - 64, 24, "2025"] for r in records
    ]


@pytest.mark.parametrize("ending", FORMATS)
def test_wthor_survives_every_format(data_file, ending):
    original = data_file("WTH_2025.wtb")
    run("convert", original, f"between.{ending.upper()}")
    assert run_json("convert", f"between.{ending.upper()}", "back.wtb")["games"] == 2010
    before, after = original.read_bytes(), Path("back.wtb").read_bytes()
    if ending == "txt":
        assert list(struct.iter_unpack("6xBx60s", before[16:])) == list(
            struct.iter_unpack("6xBx60s", after[16:])
        )
    else:
        assert before[4:] == after[4:]  # all but the day it was made


@pytest.mark.parametrize(
    ("name", "black", "result"),
    [("WTH_1977.pgn", "Inoue Hiroshi", 4), ("ntest-TestGames.ggf", "Saio1200", 0)],
)
def test_samples_open_and_keep_their_tags(data_file, name, black, result):
    games = games_of(data_file(name))
    assert (len(games), games[0]["black"], games[0]["result"]) == (12, black, result)
    for ending in ["ggf", "pgn", "jsonl"]:
        run("convert", data_file(name), f"copy.{ending}")
        assert games_of(f"copy.{ending}") == games


@pytest.mark.parametrize("ending", FORMATS)
def test_a_pass_survives_pipes_in_every_format(ending):
    save("start.txt", WITH_PASS)
    run("duel", "greedy", "random", "--games", 2, "--openings", "start.txt", "--out", "whole.txt")
    whole = Path("whole.txt").read_bytes()
    assert whole.startswith(WITH_PASS.encode())
    there = subprocess.check_output(command_line("convert", "-", "-", "--to", ending), input=whole)
    assert subprocess.check_output(command_line("convert", "-", "-"), input=there) == whole


@pytest.mark.parametrize("ending", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16be", "latin1"])
def test_files_as_people_save_them(ending, encoding):
    (clean,) = games_of(save(f"clean.{ending}", CLEAN[ending]))
    assert (clean["moves"], clean.get("black", "René")) == (WITH_PASS, "René")
    shouted = CLEAN[ending].upper().replace("RENÉ", "René")
    text = f"Club games of 2025\n\n# first\n{shouted}\n% second\n  {CLEAN[ending]}\n\n"
    for name in [f"saved.{ending}", "saved"]:
        Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert games_of(name, "--encoding", encoding.removesuffix("-sig")) == [clean, clean]


def test_names_that_other_programs_leave_unescaped():
    assert games_of(save("a.ggf", ggf("f5", r"PB[Al [bot] a\b]")))[0]["black"] == r"Al [bot] a\b"
    assert games_of(save("a.pgn", '[Black "Al "Ace" #1"]\n1. f5'))[0]["black"] == 'Al "Ace" #1'


def test_pasted_json_with_numbers_as_text():
    save("a.jsonl", '```json\n{"size":"4","moves":"b1","result":"+2"}\n```\n')
    assert games_of("a.jsonl") == [{"size": 4, "moves": "b1", "result": 2}]


def test_ggf_as_servers_write_it():
    custom = CUSTOM.replace("X", "*").replace(" ", "")
    lines = [
        f"2 {ggf('f5d6', 'RE[-64.00:r]')} {ggf(WIPEOUT, 'RE[-2:t]')}",
        "1 " + ggf(WIPEOUT, "TY[8k]KM[2.5]RE[+61.5]"),
        "1 " + ggf("", f"TY[10]BO[10 {'-' * 100} *]"),
        "1 " + ggf("f5", "TY[8a]"),
        f"1 (;GM[Othello]TY[s8r4]RE[?]BO[8 {custom}]W[f5];)",
    ]
    save("server.ggf", "\n".join(lines))
    fails("convert", "server.ggf", "out.pgn", saying=["server.ggf:3: game 4", "size 10"])
    games = games_of("server.ggf", "--skip-bad")
    assert [(game.get("result"), game.get("ending"), game.get("start")) for game in games] == [
        (-64, "resigned", None),
        (-2, "timeout", None),
        (61.5, None, None),
        (None, None, CUSTOM),
    ]


def test_pgn_results_in_the_style_of_chess():
    text = f'[Result "1-0"]\n{WIPEOUT} 1-0\n[Result "0-1"]\n1. f5\n[Result "13-0"]\n{WIPEOUT}'
    games = games_of(save("a.pgn", text))
    assert [(game["result"], game.get("ending")) for game in games] == [
        (64, None),
        (-64, "resigned"),
        (13, None),
    ]


@pytest.mark.parametrize(
    ("ending", "bad", "saying"),
    [
        ("txt", "f5d6a1", "in.txt:2: move 3, a1, is illegal"),
        ("ggf", ggf("f5d6a1"), "in.ggf:2: game 2: move 3, a1, is illegal"),
        ("ggf", "(;B[f5]B[d6];)", "move 2, d6, is given to Black"),
        ("ggf", "(;B[f5]W[pa];)", "move 2, pass, is illegal"),
        ("ggf", "(;B[f5]W[d6]", "cut off after move 2"),
        ("ggf", "(;B[f5]W[d", "after move 1"),
        ("ggf", "B[f5];)", "outside any game"),
        ("ggf", ggf(WIPEOUT, "RE[-2]"), "move 9 ends the game at 13-0"),
        ("ggf", ggf("f5", f"PB[{'n' * 256}]"), "limit of 255 bytes"),
        ("pgn", '[Event "b"]\n1. f5 d6\n2. a1 c3', "in.pgn:4: game 2: move 3, a1, is illegal"),
        ("pgn", f'[Result "30-34"]\n{WIPEOUT}', "the recorded result is -4"),
        ("pgn", f'[Result "0-1"]\n{WIPEOUT}', "the recorded winner is wrong"),
        ("pgn", "[Event b\n1. f5", "the tag is broken"),
        ("pgn", '[Event "b"]\n1. f5 {open', "never closed"),
        ("jsonl", '{"moves":["f5","d6","a1"]}', "in.jsonl:2: move 3, a1, is illegal"),
        ("jsonl", '{"moves":"f5"', "not one JSON object"),
        ("jsonl", '{"move":"f5"}', '"moves" must be'),
        ("jsonl", '{"moves":"","size":10}', "size must be 4, 6 or 8"),
        ("obf", f"{BOARD} X; a1:+2", "in.obf:2: the scored move a1 is illegal"),
    ],
)
def test_a_bad_game_is_named_or_skipped(ending, bad, saying):
    good = {
        "txt": "f5",
        "ggf": ggf("f5"),
        "pgn": '[Event "a"] 1. f5 *',
        "jsonl": '{"moves":"f5"}',
        "obf": f"{BOARD} X;",
    }[ending]
    name = save(f"in.{ending}", f"{good}\n{bad}\n{good}\n")
    save("out.ggf", "old")
    fails("convert", name, "out.ggf", saying=saying)
    assert Path("out.ggf").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == [name, "out.ggf"]
    result = run_json("convert", name, "out.ggf", "--skip-bad")
    assert (result["games"], result["skipped"]) == (2, 1)


@pytest.mark.parametrize(
    ("game", "out", "saying"),
    [
        ({"start": CUSTOM, "moves": "f5"}, "out.txt", "custom start"),
        ({"start": CUSTOM, "moves": "f5"}, "out.wtb", "custom start"),
        ({"size": 4, "moves": "b1"}, "out.wtb", "only 8x8"),
        ({"moves": "f5"}, "out.wtb", "unfinished"),
        ({"moves": ""}, "out.txt", "without moves"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(game, out, saying):
    fails("convert", save("in.jsonl", json.dumps(game)), out, saying=["in.jsonl:1", saying])
    assert not Path(out).exists()


def test_damaged_wthor():
    run("convert", save("in.txt", f"{WIPEOUT}\n" * 3), "good.wtb")
    good = Path("good.wtb").read_bytes()
    for data, saying in [
        (good[:4] + b"\xff" * 4 + good[8:], "counts 4294967295 games, but the file is too short"),
        (good[:-1], "too short"),
        (good + good[16:], "too long"),
        (good[:9], "header of a WTHOR file"),
        (good[:94] + bytes([11]) + good[95:], "game 2: move 3, a1, is illegal"),
        (good[:94] + bytes([99]) + good[95:], "game 2: move 3 has the code 99"),
        (good[:90] + bytes([32]) + good[91:], "game 2: the recorded result is +0"),
    ]:
        Path("bad.wtb").write_bytes(data)
        fails("convert", "bad.wtb", "out.txt", saying=saying)
        fails(
            "convert",
            "-",
            "out.txt",
            input=data.decode("latin-1"),
            encoding="latin-1",
            saying=saying,
        )


@pytest.mark.parametrize(("name", "start"), [("in.ggf", "(;C["), ("in.pgn", '[Event ""]\n{')])
def test_an_endless_game_is_refused(name, start):
    save(name, start + "some words\n" * 10**5)
    fails("convert", name, "out.txt", "--skip-bad", saying="limit of 65536 bytes")


def test_paths_that_would_lose_something_are_refused():
    save("in.txt", "F5")
    Path("link.ggf").symlink_to("in.txt")
    for out in ["in.txt", "./in.txt", "link.ggf"]:
        fails("convert", "in.txt", out, saying="the same file")
    fails("convert", "in.txt", "out.doc", saying="--to")
    fails("convert", "in.txt", "out.obf", saying="only read")
    fails("convert", save("empty.txt", "# nothing\n"), "in.txt", saying="holds no games")
    assert Path("in.txt").read_text() == "F5"


@pytest.mark.parametrize("ending", FORMATS[1:])
def test_out_takes_every_format(ending):
    for command, names in [
        (["duel", "greedy", "random"], [("greedy", "random"), ("random", "greedy")]),
        (["selfplay", "random"], [("random", "random")] * 2),
    ]:
        run(*command, "--games", 2, "--out", "plain.txt")
        run(*command, "--games", 2, "--out", f"games.{ending}")
        games = games_of(f"games.{ending}")
        assert [game["moves"] for game in games] == Path("plain.txt").read_text().split()
        assert ending == "wtb" or [(game["black"], game["white"]) for game in games] == names


def test_out_that_cannot_hold_the_games_is_refused_before_play():
    slow = ["minimax,depth=10", "--games", 10**5]
    fails("selfplay", *slow, "--size", 6, "--out", "a.wtb", saying="only 8x8")
    save("a.obf", CUSTOM)
    fails("duel", "greedy", *slow, "--openings", "a.obf", "--out", "a.txt", saying="custom start")


def test_openings_from_positions_and_whole_games():
    duel = ["duel", "greedy", "random", "--games", 2, "--out", "out.ggf", "--openings"]
    run(*duel, save("a.obf", CUSTOM))
    assert [game["start"] for game in games_of("out.ggf")] == [CUSTOM] * 2
    fails(*duel, "a.obf", "--size", 6, saying="the match is on 6x6")
    save("a.ggf", ggf("a1") + ggf(WIPEOUT))
    fails(*duel, "a.ggf", saying="a.ggf:1: game 1: move 1")
    fails(*duel, save("b.ggf", ggf(WIPEOUT)), saying="--openings-cut")
    assert "skipped 1 bad game" in run(*duel, "a.ggf", "--openings-cut", 6, "--skip-bad").stderr
    assert [game["moves"][:12] for game in games_of("out.ggf")] == [WIPEOUT[:12]] * 2


def test_solve_takes_games():
    run("selfplay", "random", "--size", 4, "--games", 3, "--out", "games.pgn")
    positions = run_json("solve", "games.pgn", "--empties", 12)["positions"]
    assert [position["score"] for position in positions] == [-10] * 3
    game = {"size": 4, "moves": "b1a1", "theory_score": -10, "theory_empties": 11}
    (position,) = run_json("solve", save("a.jsonl", json.dumps(game)))["positions"]
    assert (position["empties"], position["score"], position["recorded"]) == (11, 10, 10)


@pytest.mark.parametrize("name", ["net.safetensors", "ledger.sqlite", "trainer.state"])
def test_no_command_writes_games_over_a_net_or_a_run(name):
    Path(name).write_text("precious")
    Path("a.txt").write_text("f5\n")
    players = ["random", "greedy", "--games", 2, "--out"]
    is_ledger = "ledger" in name
    fails(
        "convert", "a.txt", name, saying="the ledger of a run" if is_ledger else "names no format"
    )
    for command in (
        ["duel", *players],
        ["tournament", *players],
        ["openings", "--count", 1, "--out"],
    ):
        cause = "the ledger of a run" if is_ledger else f"cannot write {Path(name).suffix}"
        fails(*command, name, saying=cause)
    assert Path(name).read_text() == "precious"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"start": "-----OX--XO----- X", "size": 8, "moves": "f5"}'),
        ("a.jsonl", '{"size": 6, "start": "-----OX--XO----- X", "moves": "b1"}'),
        ("a.pgn", '[Size "6"]\n[FEN "-----OX--XO----- X"]\n\n1. b1 *'),
    ],
)
def test_a_size_that_contradicts_the_start_is_refused(name, text):
    Path(name).write_text(text + "\n")
    fails("convert", name, "out.ggf", saying="its size and its start disagree")
