"""The tournament and openings commands."""

import json
import math
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.engines import engine_command
from support.faults import faulty, honest_after

PLAYERS = ("minimax,depth=2", "greedy", "random")
SMALL = ("--size", 6, "--games", 20)


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nets") / "run,1"
    run("train", folder, "--size", 6, "--iterations", 2, "--games", 16, "--sims", 4)
    return folder


def by_name(result):
    return {rating["name"]: rating for rating in result["ratings"]}


def without_times(result):
    return [{**rating, "seconds": None} for rating in result["ratings"]]


def test_a_round_robin_is_one_duel_for_every_two_players():
    result = run_json("tournament", *PLAYERS, *SMALL)
    assert len(result["matches"]) == 3
    for match in result["matches"]:
        duel = run_json("duel", match["player"], match["opponent"], *SMALL)
        assert match["digest"] == duel["digest"]
    ratings = result["ratings"]
    assert [rating["games"] for rating in ratings] == [40, 40, 40]
    assert sum(rating["score"] for rating in ratings) == pytest.approx(1.5)
    assert (result["anchor"], by_name(result)["random"]["elo"]) == ("random", 0)
    assert ratings[0]["name"] == PLAYERS[0]
    assert 0 < ratings[0]["elo_low"] < ratings[0]["elo"] < ratings[0]["elo_high"]
    elsewhere = run_json("tournament", *PLAYERS, *SMALL, "--worker", "threads:1")
    assert without_times(elsewhere) == without_times(result)

    table = run("tournament", *PLAYERS, *SMALL).stdout.splitlines()
    assert table[2].split()[:2] == ["1", f"{ratings[0]['elo']:+.0f}"]
    cells = [line.split()[1:4] for line in table[8:11]]
    assert [cells[i][i] for i in range(3)] == ["-"] * 3
    assert int(cells[0][1]) + int(cells[1][0]) == 100
    assert int(cells[0][1]) > 50


def test_each_player_has_its_faults_and_its_time():
    quitter = "gtp,name=quitter:" + engine_command(
        'genmove*) printf "= resign\\n\\n";; *) printf "=\\n\\n";;'
    )
    command = ("tournament", "greedy", quitter, "random", "--games", 4, "--on-fault", "lose")
    result = run_json(*command)
    none = dict.fromkeys(["crash", "hang", "illegal", "resignation", "time"], 0)
    assert {name: it["faults"] for name, it in by_name(result).items()} == {
        "greedy": none,
        "quitter": {**none, "resignation": 8},
        "random": none,
    }
    first, _, last = result["matches"]
    seconds = first["opponent_seconds"] + last["player_seconds"]
    assert by_name(result)["quitter"]["seconds"] == pytest.approx(seconds) and seconds > 0
    table = run(*command).stdout
    assert "thinking" in table and table.count("faults of") == 1
    assert "faults of 'quitter': 8 (8 resignation)" in table


def test_the_anchor_shifts_every_rating_alike():
    usual = by_name(run_json("tournament", *PLAYERS, *SMALL))
    moved = by_name(run_json("tournament", *PLAYERS, *SMALL, "--anchor", "minimax"))
    for name in PLAYERS:
        assert moved[name]["elo"] == pytest.approx(usual[name]["elo"] - usual[PLAYERS[0]]["elo"])


def test_a_gauntlet_plays_only_the_first_player():
    result = run_json("tournament", *PLAYERS, *SMALL, "--gauntlet")
    assert [(m["player"], m["opponent"]) for m in result["matches"]] == [
        (PLAYERS[0], name) for name in PLAYERS[1:]
    ]
    assert result["anchor"] == PLAYERS[0]
    assert [by_name(result)[name]["games"] for name in PLAYERS] == [40, 20, 20]


def test_an_unbeaten_player_gets_a_finite_rating():
    command = ("tournament", "minimax,depth=4,exact=10", "random", "--games", 4)
    winner = run_json(*command)["ratings"][0]
    assert winner["score"] == 1
    assert winner["elo"] == pytest.approx(400 * math.log10(4.5 / 0.5))
    assert winner["elo_low"] < winner["elo"] < winner["elo_high"]
    assert "won every game" in run(*command).stdout


def test_a_run_stands_for_its_nets(small_run):
    command = ("tournament", f"{small_run},sims=2", "--against", "greedy", "--games", 4)
    ratings = by_name(run_json(*command, "--anchor", f"{small_run}@1"))
    nets = [ratings.pop(f"{small_run}@{i},sims=2") for i in range(3)]
    assert [(net["iteration"], net["training_games"]) for net in nets] == [(0, 0), (1, 16), (2, 32)]
    assert 0 < nets[1]["training_seconds"] < nets[2]["training_seconds"]
    assert nets[1]["elo"] == 0
    assert list(ratings) == ["greedy"]
    assert "iteration" not in ratings["greedy"]
    assert "iteration  trained" in run(*command).stdout
    assert run_json(*command)["anchor"] == "greedy"
    assert run_json(*command[:2], "--games", 2)["anchor"] == f"{small_run}@2,sims=2"
    fails("tournament", f"{small_run}@1", saying="nobody to play")


def test_a_stored_tournament_resumes_after_a_kill_and_extends(start):
    command = ("tournament", "greedy", "random", "minimax,depth=3")
    program = start(*command, "--games", 200, "--store", "kept")
    program.wait_for(lambda: "match 1 of 3" in program.stderr, "the first match")
    program.kill()
    resumed = run_json(*command, "--games", 200, "--store", "kept")
    assert sum(worker["games"] for worker in resumed["matches"][0]["workers"]) == 0
    assert without_times(resumed) == without_times(run_json(*command, "--games", 200))
    extended = run_json(*command, "--games", 220, "--store", "kept")
    assert without_times(extended) == without_times(run_json(*command, "--games", 220))


def test_all_games_are_written_with_their_players():
    result = run_json("tournament", *PLAYERS, *SMALL, "--out", "games.jsonl")
    games = [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]
    assert len(games) == 60
    for rating in result["ratings"]:
        name = rating["name"]
        margins = [game["result"] for game in games if game["black"] == name]
        margins += [-game["result"] for game in games if game["white"] == name]
        points = sum(0.5 if margin == 0 else margin > 0 for margin in margins)
        assert points == pytest.approx(rating["score"] * rating["games"])
    for path in ("missing/games.txt", "games.wtb"):
        assert (
            "match 1"
            not in fails("tournament", *PLAYERS, *SMALL, "--out", path, saying=path[-4:]).stderr
        )
    unsaved = fails(
        "tournament", *PLAYERS, *SMALL, "--out", "/dev/full", code=1, saying="not saved"
    )
    assert "anchor" in unsaved.stdout


@pytest.mark.parametrize("command", [("tournament", *PLAYERS), ("evaluate", "greedy")])
def test_a_caught_workers_earlier_matches_are_played_again(command):
    def digests(*workers):
        return [it["digest"] for it in run_json(*command, *SMALL, *workers)["matches"]]

    liar = (*faulty("wrong-then-illegal:1"), "--audit-every", 0)
    assert digests(*liar, *honest_after("harmed")) == digests()
    # With nobody left to play them again, they are left out.
    alone = fails(*command, *SMALL, *liar, "--json", code=1, saying="no worker is left")
    # There is no result at all if it is caught before the first match is announced.
    assert not alone.stdout or {it["games"] for it in json.loads(alone.stdout)["matches"]} == {0}
    assert not list(Path().glob("*partial*"))


def test_a_bad_field_is_refused():
    fails("tournament", "greedy", saying="two or more players")
    fails("tournament", "gredy", saying="did you mean 'greedy'")
    fails("tournament", "greedy", "random", "--against", "greedy", saying="'greedy' is named twice")
    fails("tournament", *(f"player{i}" for i in range(101)), saying="100 players at most")
    fails("tournament", *PLAYERS, "--anchor", "gree", saying=["--anchor", "'greedy' 'random'"])
    fails("tournament", "minimax,depth=1", *PLAYERS, "--anchor", "minimax", saying="fits several")


@pytest.mark.parametrize("size", [4, 6, 8])
def test_openings_repeat_and_a_duel_reads_them(size):
    lines = run("openings", "--size", size, "--count", 50).stdout.split()
    assert run_json("openings", "--size", size, "--count", 20)["openings"] == lines[:20]
    assert run("openings", "--size", size, "--count", 50, "--seed", 99).stdout.split() != lines
    run("openings", "--size", size, "--count", 50, "--out", "book.txt")
    assert Path("book.txt").read_text().split() == lines
    duel = ("duel", "greedy", "random", "--size", size)
    assert run_json(*duel, "--openings", "book.txt")["openings"] == 50
    run(*duel, "--out", "games.txt")
    games = Path("games.txt").read_text().split()[::2]
    assert all(game.startswith(line) for game, line in zip(games, lines, strict=True))


def test_perfect_players_draw_the_openings_without_a_margin():
    run("openings", "--size", 4, "--margin", 0, "--count", 50, "--out", "book.txt")
    result = run_json("duel", "perfect", "perfect", "--size", 4, "--openings", "book.txt")
    assert result["draws"] == 100


def test_too_few_openings_are_pointed_out():
    result = run("openings", "--moves", 3, "--margin", 100)
    assert len(result.stdout.split()) == 14
    assert "only 14 of the 1000" in result.stderr
    fails("openings", "--size", 4, "--moves", 1, "--out", "book.txt", saying="Raise --margin")
    assert list(Path().iterdir()) == []
    fails("openings", "--size", 4, "--moves", 12, saying="11 at most")


def test_a_net_can_judge_openings(small_run):
    command = ("openings", "--player", f"{small_run},sims=4", "--count", 10)
    result = run_json(*command)
    assert (result["size"], result["count"]) == (6, 10)
    assert run_json(*command, "--evaluator", "reference") == result
    assert result["openings"] != run_json("openings", "--size", 6, "--count", 10)["openings"]
    for player in ("greedy", f"{small_run},time=1s"):
        fails("openings", "--player", player, saying="a net with a fixed budget")


def test_interrupted_openings_leave_the_old_file(start):
    Path("book.txt").write_text("f5\n")
    program = start("openings", "--count", 1000000, "--out", "book.txt")
    program.wait_for(lambda: list(Path().glob("*.partial")), "the start")
    program.interrupt()
    assert [path.read_text() for path in Path().iterdir()] == ["f5\n"]
