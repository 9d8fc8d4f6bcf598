"""A stored tournament or evaluation gains players, and plays only their matches."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import GRHINO, ROOT, fails, need, page_data, run, run_json

STORE = ("--store", "store")
SMALL = ("--size", 6, "--games", 6)
TRAIN = ("--size", 4, "--games", 8, "--sims", 4, "--eval-every", 0)
ARCHIVES = sorted((ROOT / "tests/stored").glob("version-?.tar.xz"))
A, B, C, D = "minimax,depth=2", "random,exact=4", "greedy", "random"


def essence(result):
    return (
        [(it["player"], it["opponent"], it["digest"]) for it in result["matches"]],
        [(it["name"], it["elo"], it["elo_low"]) for it in result.get("ratings", [])],
    )


def played(result):
    """The pairings that needed any game."""
    return [
        (it["player"], it["opponent"])
        for it in result["matches"]
        if any(worker["games"] for worker in it["workers"])
    ]


def reported():
    return {it["name"]: it["elo"] for it in page_data("store")["ratings"]}


def rated(result):
    return pytest.approx({it["name"]: it["elo"] for it in result["ratings"]}, abs=1e-3)


@pytest.mark.parametrize("players", [(A, B, C, D), (C, A, B, D), (A, C, B, D)], ids=" ".join)
def test_a_player_joins_at_any_place(players):
    run("tournament", A, B, D, *SMALL, *STORE)
    grown = run_json("tournament", *players, *SMALL, *STORE)
    assert essence(grown) == essence(run_json("tournament", *players, *SMALL, "--out", "all.jsonl"))
    assert len(played(grown)) == 3 and all(C in pair for pair in played(grown))
    assert reported() == rated(grown)
    run("export", "store", "--out", "stored.jsonl")
    assert Path("stored.jsonl").read_text() == Path("all.jsonl").read_text()


def test_another_order_plays_nothing_again():
    first = run_json("tournament", A, B, D, *SMALL, *STORE)
    again = run_json("tournament", D, B, A, *SMALL, *STORE, "--anchor", D)
    assert played(again) == []
    assert sorted(essence(again)[0]) == sorted(essence(first)[0])
    assert reported() == rated(first) and reported() == rated(again)
    assert run_json("export", "store")["games"] == 18


def test_a_player_that_is_left_out_keeps_its_games():
    first = run_json("tournament", A, B, D, *SMALL, *STORE)
    command = ("tournament", B, C, D, *SMALL)
    assert essence(run_json(*command, *STORE)) == essence(run_json(*command))
    assert f"also has games of '{A}'" in run(*command, *STORE).stderr
    assert set(reported()) == {A, B, C, D} and reported()[D] == 0
    assert run_json("export", "store")["games"] == 30
    back = run_json("tournament", A, B, D, *SMALL, *STORE)
    assert (essence(back), played(back)) == (essence(first), [])
    assert played(run_json("tournament", A, B, C, D, *SMALL, *STORE)) == [(A, C)]
    fails("tournament", "minimax", "minimax,depth=1", *SMALL, *STORE, saying="of other players")


def test_a_player_without_games_is_forgotten():
    first = run_json("tournament", C, D, *SMALL, *STORE)
    fails("tournament", C, "gtp:./missing", D, *SMALL, *STORE, saying="missing")
    assert "missing" not in run("tournament", C, D, *SMALL, *STORE).stderr
    assert reported() == rated(first)


def test_an_evaluation_gains_opponents_but_keeps_its_player():
    run("evaluate", A, "--against", D, *SMALL, *STORE)
    command = ("evaluate", A, "--against", C, "--against", D, "--against", A, *SMALL)
    grown = run_json(*command, *STORE)
    assert (essence(grown), played(grown)) == (essence(run_json(*command)), [(A, C), (A, A)])
    assert played(run_json("evaluate", A, "--against", D, *SMALL, *STORE)) == []
    assert run_json("export", "store")["games"] == 18
    fails("evaluate", D, "--against", A, *SMALL, *STORE, saying=f"player 1 is {A}, not {D}")


def test_a_growing_tournament_may_be_killed(start):
    options = ("--size", 6, "--games", 60)
    run("tournament", C, D, *options, *STORE)
    command = ("tournament", B, C, "minimax,depth=4", D, *options)
    program = start(*command, *STORE)
    program.wait_for(lambda: "match 1 of 6" in program.stderr, "the first match")
    program.kill()
    assert played(run_json("tournament", C, D, *options, *STORE)) == []
    resumed = run_json(*command, *STORE)
    assert not {(B, C), (C, D)} & set(played(resumed))
    assert essence(resumed) == essence(run_json(*command))


def test_a_run_brings_its_new_nets_and_keeps_those_it_has_deleted():
    run("train", "run", *TRAIN, "--keep", 1, "--iterations", 3)
    command = ("tournament", "run,sims=2", "--against", C, "--games", 2, *STORE)
    first = {it["name"] for it in run_json(*command)["ratings"]}
    shutil.copytree("run", "whole")
    run("train", "run", "--iterations", 8)
    assert "run@3,sims=2" in first and not Path("run/nets/000003.safetensors").exists()
    grown = run_json(*command)
    assert first | {"run@8,sims=2"} <= {it["name"] for it in grown["ratings"]}
    pairs = [pairing[:2] for pairing in essence(grown)[0]]
    assert played(grown) == [pair for pair in pairs if not set(pair) <= first]

    shutil.copytree("run/nets", "whole/nets", dirs_exist_ok=True)
    nets = [f"{path},sims=2" for path in sorted(Path("whole/nets").iterdir(), reverse=True)]
    whole = run_json("tournament", *nets, C, "--games", 2)
    assert [it["digest"] for it in whole["matches"]] == [it["digest"] for it in grown["matches"]]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_store_of_any_version_gains_a_player(archive):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", archive], check=True)
    command = ("tournament", "pattern@2", A, "pattern", C, D, "--games", 6)
    grown = run_json(*command, "--store", "tournament")
    assert essence(grown) == essence(run_json(*command))
    assert played(grown) and all(A in pair for pair in played(grown))
    assert run_json("export", "tournament")["games"] == 60
    command = ("evaluate", "resnet", "--against", A, "--against", C, "--games", 6)
    assert played(run_json(*command, "--store", "evaluate")) == [("resnet", A)]


def test_other_rules_are_refused():
    run("tournament", C, D, *SMALL, *STORE)
    adjudicated = ("tournament", C, D, A, *SMALL, *STORE, "--adjudicate", 8)
    fails(*adjudicated, saying="is the default, not --adjudicate 8")
    assert set(reported()) == {C, D}


def test_a_label_is_shown_and_may_change():
    first = run_json("tournament", f"{C},name=old", D, *SMALL, *STORE, "--anchor", "old")
    assert first["anchor"] == "old" and reported() == rated(first)
    command = ("tournament", f"{C},name=new", D, *SMALL, *STORE)
    assert "'new' is the stored player 'old'" in run(*command).stderr
    assert played(run_json(*command, "--anchor", C)) == []
    assert set(reported()) == {"new", D}
    run("export", "store")
    assert "PB[new]PW[random]" in Path("store/games.ggf").read_text()
    fails("tournament", f"{A},name=new", D, *SMALL, *STORE, saying="another name=")
    fails("tournament", f"{A},name=x", f"{C},name=x", saying="two players are called 'x'")
    fails("duel", f"{A},name={D}", D, saying=f"two players are called '{D}'")


@pytest.mark.parametrize("command", ["duel", "tournament"])
def test_a_labelled_net_outlives_its_run(command):
    run("train", "run", *TRAIN, "--iterations", 1)
    rest = (C, "--games", 2, *STORE)
    run(command, "run,name='a,b',sims=2", *rest)
    shutil.rmtree("run")
    again = run_json(command, "run,sims=2,name=c", *rest)
    (match,) = again.get("matches", [again])
    assert (match["player"], played({"matches": [match]})) == ("c", [])
    assert match["games"] == 2 and page_data("store")["values"] == "c"


def test_the_nets_of_a_labelled_run_have_labels_of_their_own():
    run("train", "run", *TRAIN, "--iterations", 1)
    rest = ("--games", 2, *STORE)
    first = run_json("tournament", "run,name=x,sims=2", *rest, "--anchor", "x@0")
    assert (first["anchor"], set(reported())) == ("x@0", {"x@0", "x@1"})
    run("train", "run", "--iterations", 2)
    grown = run_json("tournament", "run,name=x,sims=2", *rest)
    assert played(grown) == [("x@2", "x@1"), ("x@2", "x@0")]
    shutil.rmtree("run")
    assert played(run_json("tournament", "run,sims=2,name='y z'", *rest)) == []
    assert set(reported()) == {"y z@0", "y z@1", "y z@2"}


def test_a_rebuilt_engine_joins_under_another_name():
    need(GRHINO.exists(), "install grhino")

    def build(level):
        Path("engine").write_text(f"exec {GRHINO} -b 0 -l {level}\n")

    def command(name, what="tournament"):
        return (what, f"gtp,files=engine,name={name}:sh engine", C, "--games", 2, "--store", what)

    build(1)
    run(*command("v1"))
    run(*command("v1", "duel"))
    build(2)
    fails(*command("v1"), saying=["has other files", "rebuild", "a name= of its own"])
    fails(*command("v1", "duel"), saying=["has other files", "name another folder"])
    assert played(run_json(*command("v2"))) == [("v2", C)]
    assert {it["name"] for it in page_data("tournament")["ratings"]} == {"v1", "v2", C}
