"""What a duel reports, SPRT, and matches that are stored and resumed."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.faults import TRAIN, WORKER, faulty, honest_after, report_of, shell

DUEL = ("duel", "minimax,depth=1", "greedy", "--size", 6)
SPRT = (*DUEL, "--sprt", "0,20", "--games", 500)
STORE = ("--store", "store")


def essence(result):
    return [result[key] for key in ("games", "digest", "pentanomial", "sprt")]


def played(result):
    return sum(worker["games"] for worker in result["workers"])


def query(sql, mode="ro"):
    ledger = sqlite3.connect(f"file:store/matches.sqlite?mode={mode}", uri=True)
    with contextlib.closing(ledger), ledger:
        return ledger.execute(sql).fetchone()


def stored_games(below=2**32):
    # Until the log exists the ledger is being made, and a reader would be in the way.
    if not Path("store/matches.sqlite-wal").exists():
        return 0
    try:
        return query(f"SELECT count(*) FROM games WHERE key % {2**32} < {below}")[0]
    except sqlite3.OperationalError:
        return 0


def lines_of(path):
    return Path(path).read_text().splitlines()


def test_results_by_colour_and_thinking_time():
    duel = ("duel", "minimax,depth=3", "greedy", "--games", 20)
    result = run_json(*duel)
    for key in ("wins", "draws", "losses"):
        assert result["as_black"][key] + result["as_white"][key] == result[key]
    assert result["player_seconds"] > 0
    assert result["opponent_seconds"] >= 0
    assert result["superiority"] > 0.95
    assert result["sprt"] is None
    assert f"as White   {result['as_white']['score']:.1%}" in run(*duel).stdout
    # With perfect play White wins on 4x4.
    Path("book.txt").write_text("b1\n")
    options = ("--size", 4, "--games", 2, "--openings", "book.txt")
    result = run_json("duel", "perfect", "perfect", *options)
    assert (result["as_black"]["losses"], result["as_white"]["wins"]) == (1, 1)


def test_a_sweep_has_a_higher_bound_than_one_loss():
    results = {}
    for seed in range(20):
        players = ("minimax,depth=2", "random", "--size", 6, "--games", 20, "--seed", seed)
        duel = run_json("duel", *players)
        rating = run_json("tournament", *players)["ratings"][0]
        results[duel["score"]] = duel["elo_low"], duel["superiority"], rating["elo_low"]
        if {1, 0.95} <= results.keys():
            break
    assert all(sweep > other for sweep, other in zip(results[1], results[0.95]))
    assert results[0.95][0] == pytest.approx(results[0.95][2])


@pytest.mark.threads
def test_one_verdict_for_all_workers():
    workers = ["threads:1", "threads:2", "threads:7", f"exec:{WORKER}"]
    first, *others = (run_json(*SPRT, "--worker", name, "--out", "games.txt") for name in workers)
    assert all(essence(other) == essence(first) for other in others)
    assert (first["sprt"]["verdict"], first["sprt"]["stopped_by"]) == ("H1", "bound")
    assert len(lines_of("games.txt")) == first["games"] == 2 * first["openings"] < 500


def test_it_stops_at_the_first_pair_that_crosses():
    result = run_json(*SPRT, *STORE)
    assert result["sprt"]["llr"] >= result["sprt"]["upper_bound"]
    before = run_json(*SPRT[:-1], result["games"] - 2, *STORE)["sprt"]
    assert (before["verdict"], before["stopped_by"]) == ("undecided", "games")
    assert before["llr"] < before["upper_bound"]
    again = run_json(*SPRT, *STORE)
    assert (essence(again), played(again)) == (essence(result), 0)
    assert run_json(*SPRT, *STORE, "--alpha", 0.001)["games"] > result["games"]


def test_equal_players_give_h0_within_the_default_cap():
    result = run_json("duel", "greedy", "greedy", "--sprt", "0,10")
    assert (result["sprt"]["verdict"], result["superiority"]) == ("H0", 0.5)
    assert 100 < result["games"] == 2 * result["pentanomial"][2]


def test_repeated_openings_are_no_evidence():
    Path("book.txt").write_text("f5d6c3\nf5f6e6\nf5f4e3\n")
    options = ("--openings", "book.txt", "--sprt", "0,50")
    result = run_json("duel", "minimax,depth=1", "greedy", *options)
    assert (result["games"], result["sprt"]["stopped_by"]) == (6, "openings")
    assert "undecided: the openings ran out" in run("duel", "greedy", "greedy", *options).stdout
    assert run_json("duel", "minimax,depth=1", "random", *options)["sprt"]["verdict"] == "H1"


def test_bad_tests_are_refused():
    fails(*DUEL, "--sprt", "10", saying=["--sprt", "such as 0,10"])
    fails(*DUEL, "--sprt", "10,0", saying="below the second")
    fails(*DUEL, "--alpha", 0.1, saying="need --sprt")
    fails("train", "run", "--promotion-sprt", "5", saying="--promotion-sprt")
    assert not Path("run").exists()


def test_a_wrong_workers_games_are_redone_before_the_verdict():
    duel = ("duel", "minimax,depth=1", "random", "--sprt", "0,20", "--games", 500)
    expected = essence(run_json(*duel))
    result = run_json(*duel, *faulty("wrong-games"), *honest_after("harmed"))
    assert report_of(result, "wrong-games")["state"] == "set aside"
    assert essence(result) == expected
    unaudited = run_json(*duel, *STORE, *faulty("wrong-games"), "--audit-every", 0)
    assert unaudited["digest"] != result["digest"]
    assert essence(run_json(*duel, *STORE)) == expected


@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_a_stopped_match_resumes(start, stop):
    duel = (*DUEL, "--sprt", "0,3", "--games", 1000)
    # The worker gets only its first assignments, so the match cannot end. `true` keeps its input
    # open, and the last `cat` keeps it from making the socket that dd reads non-blocking.
    first_bytes = "dd bs=1 count=4000 status=none; cat >/dev/null; true"
    starved = shell(f"{{ {first_bytes}; }} | {WORKER} | cat")
    program = start(*duel, *STORE, *starved)
    program.wait_for(lambda: stored_games(below=20) == 20, "the first games")
    fails(*duel, *STORE, saying="in use by another manager")
    getattr(program, stop)()
    if stop == "interrupt":
        for text in ("in the first", "LLR", "kept in store; run the same command again"):
            assert text in program.stderr
    kept = stored_games()
    result = run_json(*duel, *STORE)
    assert essence(result) == essence(run_json(*duel))
    assert played(result) == stored_games() - kept > 0


@pytest.mark.parametrize("from_file", [False, True])
def test_more_games_extend_a_match(from_file):
    run("selfplay", "random", "--size", 6, "--games", 200, "--out", "random.txt")
    Path("book.txt").write_text("\n".join(game[:12] for game in lines_of("random.txt")))
    duel = (*DUEL, *STORE, *(("--openings", "book.txt") if from_file else ()))
    short = run_json(*duel, "--games", 20, "--out", "short.txt")
    long = run_json(*duel, "--games", 120, "--out", "long.txt")
    assert (played(long), long["openings"]) == (100, 60)
    assert lines_of("long.txt")[:20] == lines_of("short.txt")
    assert long["digest"] == run_json(*duel, "--games", 120, "--store", "other")["digest"]
    again = run_json(*duel, "--games", 20)
    assert (again["digest"], played(again)) == (short["digest"], 0)


def test_evaluate_resumes_each_match():
    evaluate = ("evaluate", "greedy", "--size", 6, *STORE)
    run(*evaluate, "--games", 4)
    assert [played(match) for match in run_json(*evaluate, "--games", 10)["matches"]] == [6] * 3


def test_a_conflict_is_named_and_loses_nothing():
    digest = run_json(*DUEL, *STORE)["digest"]
    fails(*DUEL, *STORE, "--seed", 2, saying="--seed is 1, not 2")
    fails(*DUEL[:3], *STORE, saying="--size is 6, not 8")
    fails(*DUEL[:2], "random", *DUEL[3:], *STORE, saying="player 2 is greedy, not random")
    fails("evaluate", "greedy", *STORE, saying="the command is duel, not evaluate")
    result = run_json(*DUEL, *STORE)
    assert (result["digest"], played(result)) == (digest, 0)
    query("UPDATE store SET version = 99", mode="rw")
    fails(*DUEL, *STORE, saying="format version 99")


def test_changed_openings_are_a_conflict():
    duel = ("duel", "greedy", "random", "--games", 8, *STORE)
    Path("book.txt").write_text("f5d6c3\nf5f6e6\n")
    run(*duel, "--openings", "book.txt")
    fails(*duel, saying="openings is a file, not the balanced")
    for changed in ("f5d6c3\n", "f5d6c3\nf5f4e3\n", "f5d6c3\nf5f6e6\nf5f4e3\n"):
        Path("book.txt").write_text(changed)
        fails(*duel, "--openings", "book.txt", saying="other openings")
    Path("moved.txt").write_text("F5F6E6\r\nF5D6C3\r\n")
    assert played(run_json(*duel, "--openings", "moved.txt")) == 0


def test_a_store_without_games_takes_a_corrected_command():
    fails("duel", "greedy", "gtp:./missing", *STORE, saying="missing")
    assert run_json(*DUEL, *STORE)["games"] == 100


def test_other_folders_are_refused():
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("mine")
    fails(*DUEL, "--store", "notes", saying="holds other files")
    fails(*DUEL, "--store", "notes/a.txt", saying="is not a folder")
    assert [path.name for path in Path("notes").iterdir()] == ["a.txt"]
    run("train", "run", *TRAIN, "--iterations", 1)
    fails(*DUEL, "--store", "run", saying="is a training run")


@pytest.mark.parametrize(
    ("bounds", "threshold", "line"),
    [("-900,-800", 1, "and is promoted"), ("800,900", 0, "is not promoted")],
)
def test_promotion_follows_the_verdict_and_not_the_threshold(bounds, threshold, line):
    options = (f"--promotion-sprt={bounds}", "--promotion-threshold", threshold)
    assert line in run("train", "run", *TRAIN, "--iterations", 1, *options).stderr
    assert line in run("train", "run", "--iterations", 2).stderr
    fails("train", "run", "--promotion-sprt", "0,5", saying=f"--promotion-sprt is {bounds}")
