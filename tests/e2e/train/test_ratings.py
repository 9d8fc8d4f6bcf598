"""A run rates its nets against each other. tests/farm/runs/rating_plan_test.c has the schedule."""

import contextlib
import json
import os
import pty
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.faults import faulty
from support.small_runs import RATED, rated_run
from support.spoiled_runs import UNAUDITED

ELO = "elo", "elo_low", "elo_high"


@pytest.fixture
def whole(made_once):
    return rated_run(made_once)


def query(sql, folder="run"):
    with (
        contextlib.closing(sqlite3.connect(f"file:{folder}/ledger.sqlite?mode=rw", uri=True)) as it,
        it,
    ):
        return it.execute(sql).fetchall()


def newest_rated(folder):
    """It counts from when its matches are planned."""
    with contextlib.suppress(sqlite3.Error):
        return query("SELECT max(iteration) FROM ratings", folder)[0][0]
    return 0


def timeless(entries):
    return [{k: v for k, v in it.items() if not re.search("second|time", k)} for it in entries]


def lines(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def history(folder):
    status = run_json("status", folder)
    keys = "weights_sha256", "last_doubling"
    return [*map(status.get, keys), timeless(status["ratings"]), timeless(lines(folder))]


def interval(it):
    return "{:+} [{:+}, {:+}]".format(*(round(it[key]) for key in ELO))


def test_status_metrics_and_a_copy_show_the_same_ratings(whole):
    ratings, doubling = whole["ratings"], whole["last_doubling"]
    assert [(it["iteration"], it["games"]) for it in ratings] == [
        (number, 40 * number) for number in (2, 6, 12, 18, 20)
    ]
    assert [ratings[0][key] for key in ELO] == [0, 0, 0]
    assert all(it["elo_low"] < it["elo"] < it["elo_high"] for it in [*ratings[1:], doubling])
    assert ratings[-1]["seconds"] == whole["seconds"]
    rated = [it for it in lines("run") if it["event"] == "rating"]
    keys = "iteration", "games", "seconds", *ELO
    assert [[*map(it.get, keys)] for it in rated] == [[*map(it.get, keys)] for it in ratings]
    assert rated[-1]["doubling_low"] == doubling["elo_low"]
    for command in "status", "train":
        text = run(command, "run").stdout
        assert f"Elo {interval(ratings[-1])} in iteration 20, over iteration 2" in text
        assert f"Elo {interval(doubling)} from the last doubling" in text
    assert "kept nets    0, 6, 12, 16, 18, 19, 20\n" in run("status", "run").stdout
    run("copy", "run", "copy")
    assert history("copy") == history("run")
    query("UPDATE rating_matches SET opponent = 3 WHERE opponent = 2")
    fails("status", "run", saying="a rating in its ledger is malformed")


def test_the_loop_goes_on_while_a_rating_is_played(whole):
    events = [(it["event"], it["iteration"]) for it in lines("run")]
    assert events.index(("rating", 6)) == events.index(("iteration", 8)) + 1


@pytest.mark.slow
def test_kills_a_copy_and_other_workers_change_no_rating(start, whole):
    seen = b""
    for goal, threads in (6, 1), (12, 3):
        program = start("train", "a", *RATED, "--iterations", 20, f"--worker=threads:{threads}")
        program.wait_for(lambda goal=goal: newest_rated("a") >= goal, "a match")
        program.kill()
        assert Path("a/metrics.jsonl").read_bytes().startswith(seen)
        seen = Path("a/metrics.jsonl").read_bytes()
    run("copy", "a", "b")
    run("train", "b")
    assert Path("b/metrics.jsonl").read_bytes().startswith(seen)
    assert history("b") == history("run")


@pytest.mark.slow
def test_ratings_can_be_off_and_change_no_weight(whole):
    shutil.copytree("run", "off")
    rated = run_json("train", "run", "--iterations", 27)
    off = run_json("train", "off", "--iterations", 27, "--eval-every", 0)
    assert rated["weights_sha256"] == off["weights_sha256"]
    assert rated["ratings"][:-1] == off["ratings"] == whole["ratings"]


def test_the_progress_line_has_the_rating_within_80_columns(start, whole):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    program = start("train", "run", "--time", "100h", stderr=terminal, env=environment)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as stream:
        shown = b""
        while not (line := re.search(rb"\x1b\[K(#\d+ [^\r]*)\r", shown)):
            shown += stream.read(4096)
        program.kill()
    brief = [
        f"{round(it['elo']):+}±{(it['elo_high'] - it['elo_low']) / 2:.0f}"
        for it in (whole["ratings"][-1], whole["last_doubling"])
    ]
    assert line[1].decode().endswith("games/s, Elo {}, doubling {}".format(*brief))
    assert len(line[1]) < 80


def forget_the_last_result():
    """As after a kill, before any game of its matches."""
    query("UPDATE ratings SET place = 0 WHERE iteration = 20")
    query("DELETE FROM rating_workers WHERE iteration = 20")
    query("DELETE FROM games WHERE key >> 32 IN (SELECT id FROM jobs WHERE name LIKE 'rating%')")


@pytest.mark.parametrize("playable", [True, False])
def test_a_caught_workers_rating_is_played_again_or_marked(whole, playable):
    def rated():
        return [it for it in lines("run") if it["event"] == "rating"]

    honest = rated()
    forget_the_last_result()
    liar = faulty("wrong-matches-then-illegal:2")
    assert run_json("train", "run", *liar, *UNAUDITED)["ratings"][-1]["elo"] > 50
    run("train", "run", "--iterations", 21, *liar, code=1)
    assert [it["iteration"] for it in run_json("status", "run")["ratings"] if it["doubtful"]] == [
        20
    ]
    if not playable:
        Path("run/nets/000012.safetensors").unlink()
    result = run("train", "run", "--iterations", 20)
    assert ("corrected the rating of iteration 20" in result.stderr) == playable
    assert ("in doubt     the ratings from iteration 20" in result.stdout) != playable
    assert (rated() == honest) == playable


def test_a_rewind_drops_the_ratings_of_dropped_nets(whole):
    run("train", "a", *RATED, "--iterations", 3, "--eval-every", 1000)
    spoiled = run_json("train", "a", "--iterations", 6, *faulty("wrong-games"), *UNAUDITED)
    assert [it["iteration"] for it in spoiled["ratings"]] == [2, 6]
    wrong = Path("a/nets/000006.safetensors").read_bytes()
    run("train", "a", "--iterations", 7, *faulty("wrong-games"), code=1)
    result = run_json("train", "a", "--iterations", 7)
    assert wrong != Path("a/nets/000006.safetensors").read_bytes()
    assert timeless(result["ratings"]) == timeless(whole["ratings"])[:2]
    assert [it["iteration"] for it in lines("a") if it["event"] == "rating"] == [2, 6]


def test_a_run_goes_on_without_its_rated_nets(whole):
    forget_the_last_result()
    for number in 6, 12, 18:
        Path(f"run/nets/{number:06}.safetensors").unlink()
    result = run("train", "run", "--iterations", 20, "--json")
    assert "ratings begin anew at iteration 20" in result.stderr
    assert [it["iteration"] for it in json.loads(result.stdout)["ratings"]] == [20]
    assert [it["iteration"] for it in lines("run") if it["event"] == "rating"] == [20]
