"""The commands perft and solve, against published answers."""

import re

import pytest

from support import fails, run, run_json

START_4 = "-----OX--XO----- X"


def recorded_best(line):
    """The best score of an OBF line, and the moves that reach it."""
    scores = {move.lower(): int(score) for move, score in re.findall(r"(\w\d):([-+]\d+)", line)}
    best = max(scores.values())
    return best, [move for move, score in scores.items() if score == best]


def check_against_records(lines):
    result = run_json("solve", "/dev/stdin", input="\n".join(lines))
    assert len(result["positions"]) == len(lines)
    for line, position in zip(lines, result["positions"], strict=True):
        score, moves = recorded_best(line)
        assert position["score"] == position["recorded"] == score
        assert position["move"] in moves
    assert result["differences"] == 0


@pytest.mark.parametrize(
    ("size", "depth", "nodes"),
    [
        (4, 20, 60060),
        (6, 7, 47740),
        (8, 0, 1),
        (8, 11, 212258800),
        pytest.param(8, 12, 1939886636, marks=pytest.mark.slow),
    ],
)
def test_perft(size, depth, nodes):
    assert run_json("perft", depth, "--size", size)["nodes"] == nodes


@pytest.mark.parametrize("depth", ["deep", "1.5", "129"])
def test_perft_refuses_a_bad_depth(depth):
    fails("perft", depth, saying="DEPTH")


def test_fforum_1_to_19(data_file):
    check_against_records(data_file("fforum-1-19.obf").read_text().splitlines()[:19])


@pytest.mark.slow
def test_fforum_40_to_44(data_file):
    check_against_records(data_file("fforum-40-59.obf").read_text().splitlines()[:5])


@pytest.mark.threads
def test_a_net_and_threads_change_no_answer():
    run("train", "net", "--iterations", 1, "--games", 4, "--sims", 2, "--eval-every", 0)
    run("selfplay", "minimax,depth=1", "--games", 5, "--out", "games.txt")
    problems = ["solve", "games.txt", "--empties", 15, "--skip-bad"]
    known = run_json(*problems, "--threads", 1)["positions"]
    assert len(known) >= 3
    # Two threads take a position each, and six share one.
    for options in ["--threads", 2], ["--threads", 6], ["--net", "net", "--threads", 6]:
        assert run_json(*problems, *options)["positions"] == known
    for options in [], ["--net", "net"]:
        results = run_json(*problems, "--proof", "result", *options)["positions"]
        assert [(it["result"], it["score"]) for it in results] == [
            ("win" if it["score"] > 0 else "loss" if it["score"] < 0 else "draw", None)
            for it in known
        ]
    selective = run(*problems, "--proof", "selective", "--net", "net").stdout
    assert selective.count("unproven") == len(known)


def test_a_result_is_compared_with_the_recorded_winner():
    text = f"{START_4}; b1:-2;\n{START_4}; b1:+2\n"
    assert run_json("solve", "/dev/stdin", "--proof", "result", input=text)["differences"] == 1


def test_a_net_that_cannot_help_is_refused(short_run):
    problem = {"input": START_4}
    fails("solve", "/dev/stdin", "--net", "greedy", saying="needs a pattern net", **problem)
    fails("solve", "/dev/stdin", "--net", short_run, saying="the net plays on 8x8", **problem)
    fails("solve", "/dev/stdin", "--proof", "selective", saying="add --net", **problem)


def test_passes_and_finished_games():
    result = run_json("solve", "/dev/stdin", input="XO-------------- O\nXX-------------- O\n")
    assert [(p["move"], p["score"]) for p in result["positions"]] == [("pass", -16)] * 2
    assert result["positions"][0]["position"] == "XO-------------- O"


def test_a_wrong_record_is_pointed_out():
    text = f"{START_4}; b1:+2;\n{START_4}; b1:-10\n{START_4}\n"
    assert run("solve", "/dev/stdin", input=text).stdout.count("differs: the file says +2") == 1
    result = run_json("solve", "/dev/stdin", input=text)
    assert result["differences"] == 1
    assert [p["recorded"] for p in result["positions"]] == [2, -10, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16be", "latin1"])
def test_files_as_editors_save_them(tmp_path, encoding):
    text = f"Problèmes\r\n\r\n% easy\r\n{START_4.lower()};\u00a0# the start"
    (tmp_path / "a.obf").write_bytes(text.encode(encoding))
    result = run_json("solve", "a.obf", "--encoding", encoding.removesuffix("-sig"))
    (position,) = result["positions"]
    assert (position["line"], position["move"], position["score"]) == (4, "b1", -10)


def test_bad_files_are_refused_before_any_work():
    bad = fails("solve", "/dev/stdin", input=f"{START_4}\n-{START_4}", saying=[":2:", "17 squares"])
    assert bad.stdout == ""
    fails("solve", "/dev/stdin", input="", saying="no positions")
    fails("solve", "/dev/stdin", "--size", 6, input=START_4, saying="--size is 6")
    fails("solve", "missing.obf", saying="missing.obf")


@pytest.mark.parametrize("is_selective", [False, True])
def test_ctrl_c_stops_a_hopeless_solve(tmp_path, start, short_run, is_selective):
    (tmp_path / "a.obf").write_text("-" * 27 + "OX------XO" + "-" * 27 + " X")
    program = start("solve", "a.obf", *["--proof", "selective", "--net", short_run] * is_selective)
    program.wait_for(lambda: "60 empty squares" in program.stderr, "the warning")
    program.interrupt()
    assert program.stdout == ""
