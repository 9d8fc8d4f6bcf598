"""Files of games as other programs write them and as people type them."""

import bz2
import json
import lzma
import shutil
import struct
import textwrap
import zipfile
from pathlib import Path

import pytest

from support import fails, run, run_json

CASES = Path(__file__).parents[2] / "cases"
WIPEOUT = "e6f4e3f6g5d6e7f5c5"  # over at 13-0
LOST, WON = (row.split(",")[2] for row in (CASES / "games.csv").read_text().split()[1:])  # -10, +24
ENDGAME = "XOOOO-O-XOOO-OO-XOOOOOOXXXXXOOO-XXOOXOXXOOOOXOXOOXXXOXOOOX-XXXXO X"
SWAPPED = "-" * 27 + "XO------OX" + "-" * 27


def save(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def convert(path, to, *options):
    return run("convert", path, "-", "--to", to, *options, encoding="utf-8").stdout


def games_of(path, *options):
    return [json.loads(line) for line in convert(path, "jsonl", *options).splitlines()]


def brief(path):
    """Each game's moves, and its result if it has one."""
    return [(g["moves"], g["result"]) if "result" in g else g["moves"] for g in games_of(path)]


@pytest.mark.parametrize(
    ("name", "games"),
    [
        ("fullwidth.txt", ["f5d6c3d3c4", "f5f6e6f4", "f5f4e3"]),
        ("wrapped-numbers.txt", ["f5f6e6f4g5e7d3c3"]),
        ("comment-hash-line.pgn", ["f5f6e6f4e3c5c4"]),
        ("move-with-hash.pgn", ["f5d6c3d3c4f4"]),
        ("unfinished-127.ggf", ["f5f6e6f4"]),
        ("named-openings.txt", ["f5d6c3d3c4", "f5f6e6f4", "f5f4e3"]),
        ("games.csv", [(LOST, -10), (WON, 24)]),
        ("start-and-moves.txt", [("h1h4f1c8h2e2", -10)]),
        ("game.sgf", ["f5f6e6f4"]),
        ("signed-moves.gam", [(WON, 24)]),
        ("array.json", ["f5d6", "f5f6"]),
    ],
)
def test_what_other_programs_write(name, games):
    assert brief(CASES / name) == games
    assert brief(shutil.copy(CASES / name, "no-ending")) == games


def test_positions_from_edax():
    (position,) = run_json("solve", CASES / "end-marker.obf")["positions"]
    assert position["position"] == ENDGAME
    assert (position["move"], position["score"], position["recorded"]) == ("h1", -10, -10)
    assert games_of(CASES / "start-and-moves.txt")[0]["start"] == ENDGAME
    save("a.pgn", '[FEN "8/8/8/3Pp3/3pP3/8/8/8 w - - 0 1"]\n1. f5 *')
    assert games_of("a.pgn")[0]["start"] == f"{SWAPPED} O"


def test_named_openings_are_played():
    openings = CASES / "named-openings.txt"
    run("duel", "greedy", "random", "--games", 6, "--openings", openings, "--out", "out.txt")
    assert {game["moves"][:6] for game in games_of("out.txt")} == {"f5d6c3", "f5f6e6", "f5f4e3"}


@pytest.mark.parametrize("command", [["convert", "in", "out.txt"], ["solve", "in"]])
def test_no_record_is_taken_for_a_title(command):
    shutil.copy(CASES / "letter-boards.txt", "in")
    fails(*command, saying="in:1: ")
    fails(*command, "--skip-bad", saying="skipped 6 bad games")


@pytest.mark.parametrize(
    ("name", "good"),
    [("a.ggf", "(;B[f5];)"), ("a.jsonl", '{"moves":"f5"}'), ("a.sgf", "(;GM[2];B[f5])")],
)
def test_a_title_is_shown_and_a_stray_record_is_refused(name, good):
    shown = run("convert", save(name, f"Club night\n{good}\n"), "out.txt").stderr
    assert f"skipped {name}:1 as a title: Club night" in shown
    fails("convert", save(name, f"see f5 then zz d6\n{good}\n"), "out.txt", saying=f"{name}:1: ")


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("Tiger f5d6c3d3c4\nRose: F5 D6 C5\n虎 f5f6\n", ["f5d6c3d3c4", "f5d6c5", "f5f6"]),
        ("Start f5\nTiger f5d6\n", ["f5", "f5d6"]),
        ("Lines after f5\nf5d6\n", ["f5d6"]),
        ("Tiger 52% f5d6c3d3c4\nRose 4.5% f5f6 48% c4\n", ["f5d6c3d3c4", "f5f6"]),
        ("Game # 1: f5d6c3d3c4\nGame # 2: 1. f5 f6 # 3 c4\n", ["f5d6c3d3c4", "f5f6"]),
        ("Top 10% # 2 lines, build a3f5\nf5d6\n", ["f5d6"]),
        ("Game #1 f5d6\nGame 2: c4e3\n", ["f5d6", "c4e3"]),
        ("f5d6c3 +1.5\nf5f6\t-2\nf5f4 0\nf5 d6 (Cow) -0.5\n", ["f5d6c3", "f5f6", "f5f4", "f5d6"]),
        (f"{WON} 44-20\n{WON} +24\n{WON}, B+24\n{WON}\n44-20\n", [(WON, 24)] * 4),
        (f"7,-1,{LOST}\nAnn;Bob;{WON};44\n", [(LOST, -10), (WON, 24)]),
        ("f5d6 20-10\n", [("f5d6", 10)]),
        ("f5\u3000d6\u00a0c3\u200b\uff0cd3\n\uff11\uff0ef5 f6\n", ["f5d6c3d3", "f5f6"]),
        # Lists, and games that take several lines.
        ("1. f5d6\n2. c4e3\n3. f5f6\n", ["f5d6", "c4e3", "f5f6"]),
        (
            "1. f5 d6 c3 d3\n2. c4 c3 d3 c5\n3. e6 f4 e3 f6\n",
            ["f5d6c3d3", "c4c3d3c5", "e6f4e3f6"],
        ),
        ("1. f5 f6\n2. e6 f4\n\n# more\n3. c4 c3\n", ["f5f6", "e6f4", "c4c3"]),
        ("1. f5 f6\n2. e6 f4\n\n# more\n3. g5 e7\n", ["f5f6e6f4g5e7"]),
        ("1. c4 e3\n2. f5 f6\n3. e6 f4\n", ["c4e3", "f5f6", "e6f4"]),
        ("1. f5f6\n2. e6f4\n", ["f5f6", "e6f4"]),
        ("1. f5 f6\n1. e6 f4\n", ["f5f6", "e6f4"]),
        ("1. f5 d6 c3 d3\n5. c4 f4\n", ["f5d6c3d3c4f4"]),
        ("1. f5\n2. f6\n3. e6\n", ["f5f6e6"]),
        ("f5d6\nc4\n", ["f5d6", "c4"]),
        ("1. f5 d6\n2. c4 d3\n\n1. c4 e3\n2. f6\n", ["f5d6c4d3", "c4e3f6"]),
        ("1. f5 f6 2.\ne6 f4 3. g5\ne7\n", ["f5f6e6f4g5e7"]),
        ("f5\nf6\ne6\nf4\n", ["f5f6e6f4"]),
        (f"{WON[:80]}\n{WON[80:]}\n{LOST[:80]}\n{LOST[80:]}\n", [(WON, 24), (LOST, -10)]),
    ],
)
def test_transcripts_with_more_than_moves(text, games):
    assert brief(save("a.txt", text)) == games


def test_a_last_move_that_could_start_a_game_ends_the_one_above():
    (game,) = games_of(save("a.txt", "1. b1 c1 d4 c4 b4 a4 d1 a2 a3 a1 d2\n12. d3\n"), "--size", 4)
    assert game["moves"] == "b1c1d4c4b4a4d1a2a3a1d2d3"


def test_a_huge_number_counts_no_moves():
    save("a.txt", f"1. f5 d6\n{'9' * 30}. f5 f6\n")
    assert brief("a.txt") == ["f5d6", "f5f6"]


@pytest.mark.parametrize("length", [1, 2, 4, 6, 8])
def test_a_numbered_list_is_not_one_game(length):
    run("duel", "random", "random", "--games", 100, "--seed", length, "--out", "whole.txt")
    games = [game["moves"][: 2 * length] for game in games_of("whole.txt")]
    lines = [" ".join(textwrap.wrap(game, 2)) for game in games]
    save("a.txt", "".join(f"{n}. {line}\n" for n, line in enumerate(lines, 1)))
    assert brief("a.txt") == games


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("f5 d6 c9 Tiger", 'move 3, at "c9"'),
        ("f5 d6 z3", 'move 3, at "z3"'),
        ("f5 d6 3", 'move 3, at "3"'),
        ("f5 d6 cc", 'move 3, at "cc"'),
        ("f5 d6 oops c3", 'move 3, at "oops"'),
        ("f5 d6 pass", "move 3, pass, is illegal"),
        ("+f5+d6", "move 2, d6, is given to Black"),
        ("1. f5 f6 2. e6 f4\n4. d3 c3", 'a.txt:2: move 5, at "4."'),
        ("1. f5 f6 2. e6 f4\n3. c4 c3", "a.txt:2: move 5, c4, is illegal"),
        ("1. f5 d6\n2. c2 d3\n3. c4 f4", "a.txt:2: move 3, c2, is illegal"),
        ("1. f5 d6\n2. c2 d3\n3. c4 e3", "a.txt:2: move 1, c2, is illegal"),
        ("1. f5 f6\n2. e6 f4", "a.txt:2: the line may go on with the game above or start another"),
        ("Tiger 52 % f5d6c3\nf5f6", "a.txt:1: the line's moves are in a comment"),
        ("Game #A: f5d6c3\nf5f6", "a.txt:1: the line's moves are in a comment"),
        (f"{WON} -24", "the recorded result is -24"),
        (f"{WON} Ann Bob 20-44", "the recorded result is -24"),
        (f"{ENDGAME}; h1:+99", "the score of h1"),
    ],
)
def test_a_mistyped_move_is_no_name(text, saying):
    fails("convert", save("a.txt", text), "out.ggf", saying=saying)


@pytest.mark.parametrize(
    ("name", "text", "games"),
    [
        ("a.pgn", "1. f5 d6\n\n1. c4 e3\n", ["f5d6", "c4e3"]),
        ("a.pgn", "1. f5 * {a\nlast word}\n", ["f5"]),
        ("a.pgn", '1. f5 {as in\n[Event "b"]\n% c\n// d} d6 *', ["f5d6"]),
        ("a.pgn", "1. f5!d6?! 2. c3+ $12 d3 # note\n3. c4", ["f5d6c3d3c4"]),
        ("a.pgn", '[Event "a"]\n[Black "b"]\n\n[Black "c"]\n1. f5', ["", "f5"]),
        ("a.pgn", '[Black\u00a0"b"]\n1.\u3000\uff26\uff15\u00a0d6\u00a020-10', [("f5d6", 10)]),
        ("a.ggf", "(;B[f5]C[as in\n#2]W[d6]C[x]\n# note\nB[\uff43\uff13];)", ["f5d6c3"]),
        (
            "a.json",
            '[\n  {\n    "moves": [\n "f5",\n "d6"]\n  },\n\u00a0{"moves": "c4"}\n]',
            ["f5d6", "c4"],
        ),
        (
            "a.json",
            '{\n  "black": "}",\n  "moves": "f5"\n}\n{"moves":"c4"}{"moves":"d3"}',
            ["f5", "c4", "d3"],
        ),
        (
            "a.sgf",
            "(\n;GM[2]C[a \\]\n#b)]\n;B[fe](;W[df];B[cc])(;W[ff]))(;GM[2];B[c4])",
            ["f5d6c3", "c4"],
        ),
        (
            "a.sgf",
            "(;FF[4]GM[2]RE[W+R]B[f5];W[d6];)\n(;GM[2]RE[Void]B[f5];)",
            [("f5d6", -64), "f5"],
        ),
        ("a.csv", "moves,black_score,white_score\nf5,1,0\nc4,20,10", [("f5", 64), ("c4", 10)]),
        ("a.csv", "start,moves\n10:30,f5\n8/8/8/3Pp3/3pP3/8/8/8 b,f4", ["f5", "f4"]),
        ("a.sgf", "(;FF[3]GaMe[2]SiZe[8];Black[fe];White[df])", ["f5d6"]),
        ("a.txt", "(;GaMe[2]REsult[W+4]\n;Black[fe]Comment[x];w[df];)", [("f5d6", -4)]),
        ("a.csv", "id,black,moves\n#1,Ann,1. f5 d6\n2,Bob,1. f5 f6\n", ["f5d6", "f5f6"]),
        ("a.csv", "id,moves\n#N/A,+f5-d6\n# by Ann, 2020\n%2,1) c4\n", ["f5d6", "c4"]),
        ("a.csv", '"#","event","moves"\n"#1","a\nb","f5"\n"2","moves","1. c4"', ["f5", "c4"]),
        ("a.csv", "moves,black\n#f5d6,Ann\nc4,Bob\n", ["c4"]),
        (
            "a.csv",
            "moves,result\nf5,1\nc4,-1\nd3,0.5\ne6,B+1\nf5,4",
            [("f5", 64), ("c4", -64), ("d3", 0), ("e6", 1), ("f5", 4)],
        ),
        ("a.csv", f"moves,result\n{WON},1\n{LOST},0\n{LOST},-1", [(WON, 24), *[(LOST, -10)] * 2]),
        ("a.csv", "moves,margin\nf5,1\nc4,0.5\nd3,0", [("f5", 1), ("c4", 0.5), ("d3", 0)]),
        ("a.csv", "moves,result,margin,komi\nf5,1,12,\nc4,0.5,,1.5", [("f5", 12), ("c4", 0.5)]),
        ("a.csv", "f5d6\nf5,f6,e6\n", ["f5d6", "f5f6e6"]),
    ],
)
def test_where_games_and_comments_end(name, text, games):
    assert brief(save(name, text)) == games


@pytest.mark.parametrize(
    ("name", "text", "saying"),
    [
        ("a.pgn", "1. f5 d6 *\n2. c4 d3", "starts with move number 2"),
        ("a.json", '[{"moves":"f5"},\n{"moves":"c4"},\n', "the array is cut off"),
        ("a.json", '[{"moves":"f5"},{"moves":"a1"}]', "a.json:1: game 2: move 1, a1"),
        ("a.json", '{"moves":"f5","result":NaN}', '"result":NaN'),
        ("a.sgf", "(;GM[1]SZ[19];B[pd])", "GM[1] is not Othello"),
        ("a.sgf", "(;GM[2];B[f5]\n(;GM[2];B[c4])", "cut off after move 1"),
        ("a.sgf", "(;GM[2];B[f5];AB[a1];W[d6])", "AB comes after a move"),
        ("a.sgf", "(;GM[2];B[f5];B[d6])", "is given to Black"),
        ("a.csv", f"winner,moves\n1,{LOST}", "a.csv:2: the recorded winner is wrong"),
        ("a.sgf", "(;GaMe[1];Black[pd])", "GM[1] is not Othello"),
        ("a.sgf", "(;GaMe[2];Black[fe]\n(;GaMe[2];Black[cd])", "cut off after move 1"),
        ("a.sgf", "(;GM[2];black[fe])", "is not part of KEY[value]"),
        ("a.sgf", "(;GM[2];oops B[fe])", "is not part of KEY[value]"),
        ("a.csv", "moves,result\nf5,0", "a.csv:2: the game is unfinished, so the result 0 may"),
        ("a.csv", f"moves,result\n{WON},0.5", "a.csv:2: the recorded winner is wrong"),
        ("a.csv", "id,moves\n#1,\n2,f5", "a.csv:2: the row has no moves"),
        ("a.csv", "moves,id\n#N/A,1\nf5,2", 'a.csv:2: move 1, at "#N/A"'),
        ("a.csv", "id,moves\n1,f5,d6", "more cells than the header"),
        ("a.csv", 'id,moves\n1,"f5d6', "never closed"),
        ("a.csv", "id,moves\n1,", "no moves in column 2"),
        ("a.pgn", f'[Result "40-16"]\n{WON}', "ends the game at 44-20"),
        ("a.pgn", '[Result "50-40"]\n1. f5', "the board has 64 squares"),
        ("a.ggf", "(;RE[+100]B[f5];)", "the board has 64 squares"),
    ],
)
def test_faults_are_named(name, text, saying):
    fails("convert", save(name, text), "out.ggf", saying=saying)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_tables(separator):
    rows = [
        ["Club games", "", "", "", ""],
        ["#", "Black Player", "Transcript", "Moves", "Result"],
        ["#1", '"Ng, ""Al"";\t|"', WON.upper(), "60", "44-20"],
        ["", "", "", "", ""],
        ["2", " Zoë ", '"f5, d6\nc3"', "3", "NA"],
    ]
    games = games_of(save("a.csv", "\r\n".join(separator.join(row) for row in rows)))
    assert games == [
        {"size": 8, "moves": WON, "result": 24, "black": 'Ng, "Al"; |'},
        {"size": 8, "moves": "f5d6c3", "black": "Zoë"},
    ]


@pytest.mark.parametrize(
    "text",
    [
        "(;GM[2]PB[Ann]BR[1500]KM[0.5]RE[B+2.5]AB[d4][e5]AW[e4][d5];W[f5])"
        "(;GM[2]AB[aa:ba]SZ[4]PL[B];B[d3])",
        "(;GaMe[2]PlayerBlack[Ann]BlackRank[1500]KoMi[0.5]REsult[B+2.5]AddBlack[d4][e5]"
        "AddWhite[e4][d5];White[f5])(;GaMe[2]AddBlack[aa:ba]SiZe[4]PLayer[B];Black[d3])",
    ],
)
def test_sgf_sets_up_boards_and_keeps_tags(text):
    first, second = games_of(save("a.sgf", text))
    assert first["start"] == f"{SWAPPED} O"
    assert (first["black"], first["black_rating"]) == ("Ann", "1500")
    assert (first["komi"], first["result"]) == (0.5, 2.5)
    assert (second["start"], second["moves"]) == ("XX---OX--XO----- X", "d3")


@pytest.mark.parametrize(
    ("name", "text", "tags"),
    [
        ("komi.ggf", None, ['[Result "27-37"]', '[Komi "-0.5"]']),
        ("unfinished-score.pgn", None, ['[Result "20-10"]']),
        ("unfinished-127.ggf", None, ['[Result "*"]']),
        ("a.pgn", f'[Result "13-0"]\n{WIPEOUT}', ['[Result "13-0"]']),
        ("a.jsonl", f'{{"moves":"{WON}","komi":2,"result":26}}', ['[Result "44-20"]']),
        ("a.ggf", "(;RE[-2.5:t]B[f5];)", ['[Result "0-1"]', '[Margin "-2.5"]']),
    ],
)
def test_results_keep_their_meaning(name, text, tags):
    path = save(name, text) if text else CASES / name
    pgn = convert(path, "pgn")
    assert set(tags) <= set(pgn.splitlines())
    for ending in ["ggf", "pgn", "jsonl"]:
        run("convert", path, f"copy.{ending}")
        assert games_of(f"copy.{ending}") == games_of(path)
        assert convert(f"copy.{ending}", "pgn") == pgn


def test_pgn_with_komi_in_its_result_opens():
    save("a.pgn", f'[Result "27.25-36.75"]\n[Komi "-0.5"]\n{LOST} 27.25-36.75')
    assert brief("a.pgn") == [(LOST, -9.5)]


def test_encodings_are_named_not_guessed():
    path = CASES / "shift-jis.pgn"
    fails("convert", path, "out.ggf", saying=["shift-jis.pgn:1: ", "--encoding"])
    (game,) = games_of(path, "--encoding", "shift_jis")
    assert (game["black"], game["white"]) == ("黒", "白")
    fails("convert", path, "out.ggf", "--encoding", "klingon", saying="not a known encoding")
    name = "山田\u3000太郎\u00a0Jr"
    assert games_of(save("a.pgn", f'[Black "{name}"]\n1. f5'))[0]["black"] == name


@pytest.mark.parametrize(
    "command",
    [
        ["solve", "a"],
        ["analyze", "greedy", "a"],
        ["analyze", "greedy", "a", "--game", 1],
        ["play", "greedy", "--from", "a"],
        ["evaluate", "greedy", "--positions", "a"],
        ["duel", "greedy", "random", "--games", 2, "--openings", "a"],
    ],
)
def test_every_reader_takes_the_encoding(command):
    Path("a").write_text(f"{ENDGAME}; h1:-10; h4:-10\n", encoding="utf-16")
    fails(*command, saying=["a:1: ", "--encoding"], input="")
    run(*command, "--encoding", "UTF-16", input="")


def test_compressed_files_are_named_as_such():
    fails("convert", CASES / "game.ggf.gz", "out.txt", saying="decompress it first, with gunzip")
    Path("a.wtb").write_bytes(lzma.compress(b"f5"))
    Path("a.bz2").write_bytes(bz2.compress(b"f5"))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.txt", "f5")
    for name, tool in [("a.wtb", "unxz"), ("a.bz2", "bunzip2"), ("a.zip", "unzip")]:
        fails("solve", name, saying=f"decompress it first, with {tool}")


def test_wthor_names_come_from_the_lists_beside_the_games():
    def write_list(name, width, names):
        header = struct.pack("<4BIHH4x", 20, 25, 1, 1, 0, len(names), 0)
        Path(name).write_bytes(
            header + b"".join(n.encode("latin1").ljust(width, b"\0") for n in names)
        )

    ids = [{"event_id": 1, "black_id": 0, "white_id": 1}, {"black_id": 1, "white_id": 9}, {}]
    save("in.jsonl", "\n".join(json.dumps({"moves": WIPEOUT, **game}) for game in ids))
    Path("base").mkdir()
    run("convert", "in.jsonl", "base/a.wtb")
    write_list("base/WTHOR.JOU", 20, ["Lévy Éric", "é" * 20])
    write_list("base/wthor.trn", 26, ["Open", "Coupe d'été"])
    games = games_of("base/a.wtb", "--encoding", "CP932")
    assert [[game.get(key) for key in ["event", "black", "white"]] for game in games] == [
        ["Coupe d'été", "Lévy Éric", "é" * 20],
        ["Open", "é" * 20, None],
        [None, None, None],
    ]
    assert "the id 9, which WTHOR.JOU lacks" in run("convert", "base/a.wtb", "out.pgn").stderr
    fails("convert", "base/WTHOR.JOU", "out.pgn", saying="a WTHOR list of names")
    Path("base/WTHOR.JOU").write_bytes(Path("base/WTHOR.JOU").read_bytes()[:-1])
    fails("convert", "base/a.wtb", "out.pgn", saying="base/WTHOR.JOU is too short")


@pytest.mark.parametrize("ending", ["pgn", "ggf", "jsonl"])
def test_long_names_stay_apart(ending):
    players = [f"minimax,depth={'0' * 300}{depth}" for depth in [1, 2]]
    run("duel", *players, "--size", 4, "--games", 2, "--out", f"out.{ending}")
    first, second = games_of(f"out.{ending}")
    assert (first["black"][:14], first["black"][-2:]) == ("minimax,depth=", "01")
    assert (first["white"][:14], first["white"][-2:]) == ("minimax,depth=", "02")
    assert (second["black"], second["white"]) == (first["white"], first["black"])
