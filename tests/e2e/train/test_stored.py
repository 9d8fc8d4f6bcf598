"""What each released format version stored still opens whole. tests/stored/ has the archives."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT, page_data, run, run_json

ARCHIVES = sorted((ROOT / "tests/stored").glob("*.tar.xz"))
INTERVALS = {"elo_low", "elo_high", "superiority"}
TIMES = {"seconds", "workers"}


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name)
def _unpack(request, _work_in_scratch_folder):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", request.param], check=True)


def without_intervals(result):
    """They are not stored, and the program that wrote version 1 worked them out by another rule."""
    return {key: value for key, value in result.items() if key not in INTERVALS}


def said(name):
    return json.loads(Path(f"said/{name}.json").read_text(), object_hook=without_intervals)


def assert_agrees(now, then, but=()):
    now = json.loads(json.dumps(now), object_hook=without_intervals)
    assert {key: now[key] for key in then if key not in but} == {
        key: value for key, value in then.items() if key not in but
    }


@pytest.mark.parametrize("name", ["pattern", "resnet"])
def test_a_run_has_its_history_games_and_nets(name):
    assert_agrees(run_json("status", name), said(name), but=["workers"])
    run("export", name, "--out", "games.txt")
    assert Path("games.txt").read_text() == Path(f"said/{name}.txt").read_text()
    assert run_json("selfplay", name, "--games", 4)["digest"] == said(f"{name}-selfplay")["digest"]
    data = page_data(name)
    assert [it["iteration"] for it in data["iterations"]] == [1, 2]
    assert data["values"] and len(data["games"]) == 8


@pytest.mark.parametrize("name", ["pattern", "resnet"])
def test_a_run_goes_on_with_its_trainer_and_gains_its_metrics(name):
    resumed = run("train", name, "--iterations", 3)
    assert "trainer" not in resumed.stderr
    lines = [json.loads(line) for line in Path(name, "metrics.jsonl").read_text().splitlines()]
    iterations = [line for line in lines if line["event"] == "iteration"]
    assert [line["iteration"] for line in iterations] == [1, 2, 3]
    assert iterations[1]["policy_loss"] == said(name)["policy_loss"]
    assert iterations[0]["time"] <= iterations[1]["time"] <= iterations[2]["time"]


def test_runs_from_and_after_a_stored_run_count_its_positions():
    settings = run_json("train", "next", "--from", "pattern", "--games", 6, "--iterations", 1)[
        "settings"
    ]
    assert settings["from-positions"] == said("pattern")["positions"]
    if Path("onward").exists():
        assert (
            run_json("train", "onward", "--iterations", 3)["settings"]["from-positions"]
            == settings["from-positions"]
        )


def test_float_weights_are_imported():
    run("import", "floats.safetensors", "net.safetensors")
    assert run_json("selfplay", "net.safetensors", "--games", 2)["games"] == 2


def test_a_duel_is_reported_and_needs_no_game_again():
    keys = "player", "opponent", "wins", "draws", "losses", "elo", "pentanomial"
    assert_agrees(page_data("duel")["matches"][0], {key: said("duel")[key] for key in keys})
    again = run_json("duel", "pattern", "minimax,depth=1", "--games", 10, "--store", "duel")
    assert_agrees(again, said("duel"), but=TIMES)
    assert sum(worker["games"] for worker in again["workers"]) == 0


def test_a_tournament_is_reported_and_needs_no_game_again():
    def results(result):
        matches = [(it["player"], it["opponent"], it["mean_margin"]) for it in result["matches"]]
        return matches, {it["name"]: it["elo"] for it in result["ratings"]}

    then = results(said("tournament"))
    assert results(page_data("tournament")) == then
    players = "pattern@2", "pattern", "greedy", "random"
    again = run_json("tournament", *players, "--games", 6, "--store", "tournament")
    assert results(again) == then
    assert sum(worker["games"] for it in again["matches"] for worker in it["workers"]) == 0
    assert results(page_data("tournament")) == then


def test_a_store_is_exported():
    assert run_json("export", "duel")["games"] == 10
    assert run_json("export", "tournament")["games"] == 36


def test_a_store_has_or_gains_its_nets():
    duel = "duel", "pattern", "minimax,depth=1", "--store", "duel", "--games"
    if not Path("duel/nets").exists():
        run(*duel, 10)
    shutil.rmtree("pattern")
    assert page_data("duel")["values"] == "pattern"
    assert run_json(*duel, 10)["digest"] == said("duel")["digest"]
    assert sum(worker["games"] for worker in run_json(*duel, 12)["workers"]) == 2
