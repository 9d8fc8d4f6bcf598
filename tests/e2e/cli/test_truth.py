"""`evaluate --positions` grades a player against exact scores."""

import re
from pathlib import Path

import pytest

from support import fails, run, run_json

# 4x4 after Black's first move. White's best wins by 10; `greedy` takes the lowest square, a1.
SECOND_MOVE = "-X---XX--XO----- O;"


def grade(player, path, *options):
    return run_json("evaluate", player, "--positions", path, *options)


@pytest.mark.threads
def test_perfect_play_gets_full_marks(data_file):
    result = grade("perfect", data_file("fforum-1-19.obf"), "--limit", 6)
    assert (result["positions"], result["valued"], result["graded"]) == (6, 6, 6)
    assert (result["right_result"], result["best_move"], result["result_kept"]) == (1, 1, 1)
    assert result["discs_lost"] == 0
    assert result["value_error"] == pytest.approx(0, abs=0.01)


def test_solving_a_move_agrees_with_the_scores_in_the_file(data_file):
    listed = grade("greedy", data_file("fforum-1-19.obf"), "--solve-empties", 0)
    assert (listed["graded"], listed["valued"], listed["right_result"]) == (19, 0, None)
    assert listed["discs_lost"] > 0
    only_best = re.sub(r"(;[^;\n]*;).*", r"\1", data_file("fforum-1-19.obf").read_text())
    Path("best.obf").write_text(only_best)
    assert grade("greedy", "best.obf") == listed
    assert grade("greedy", "best.obf", "--solve-empties", 0)["graded"] == 0


def test_the_figures_of_a_small_file():
    Path("two.obf").write_text(
        f"{SECOND_MOVE} c1:+10; a1:-2; a3:-4\n{SECOND_MOVE} a1:+4; c1:+2; a3:0\n"
    )
    result = grade("greedy", "two.obf")
    assert (result["best_move"], result["result_kept"], result["discs_lost"]) == (0.5, 0.5, 6)
    assert "6.00 a move" in run("evaluate", "greedy", "--positions", "two.obf").stdout


@pytest.mark.slow
def test_theoretical_scores_are_read_from_the_movers_side(data_file, grhino, short_run):
    games = data_file("WTH_2025.wtb")
    result = grade(f"{short_run}@6,sims=16", games)
    assert result["positions"] + result["already_over"] == 2010
    assert result["right_result"] > 0.65
    outside = grade(grhino(1), games, "--limit", 1, "--solve-empties", 24)
    assert (outside["graded"], outside["valued"]) == (1, 0)


def test_mistakes_are_named():
    Path("bare.obf").write_text(f"{SECOND_MOVE} a1:+10\n{SECOND_MOVE}\n")
    command = ["evaluate", "greedy", "--positions", "bare.obf"]
    fails(*command, saying=["bare.obf:2", "no exact score"])
    assert run_json(*command, "--skip-bad")["skipped"] == 1
    fails(*command, "--size", 8, saying="4x4")
    fails(*command, "--against", "random", saying="--against is for matches")
