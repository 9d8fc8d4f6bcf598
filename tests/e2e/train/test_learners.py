"""Training that is shared among learners: its settings, its state and what it tells the user."""

import filecmp
import re
from pathlib import Path

import pytest

from support import fails, page_data, run, run_json
from support.small_runs import ALONE, LEARNERS, iterations_of, learners_of


def weights(folder, *options, total=2):
    return run_json("train", folder, *LEARNERS, "--iterations", total, *options)["weights_sha256"]


@pytest.mark.threads
def test_threads_change_neither_the_weights_nor_the_state():
    one = weights("one", *ALONE, "--size", 6)
    assert weights("seven", "--worker", "threads:7", "--trainer-threads", 7, "--size", 6) == one
    assert filecmp.cmp("one/trainer.state", "seven/trainer.state", shallow=False)
    assert learners_of("seven") == {"threads:7": 6}


@pytest.mark.threads
def test_a_lag_leaves_one_weight_file_however_the_run_is_cut():
    weights("old", "--learners", 1, "--games", 2000, "--uses", 0.01, total=1)
    straight = weights("straight", "--from", "old", "--worker", "threads:3", total=3)
    players = {it["title"].split()[3][:-1]: it["black"] for it in page_data("straight")["games"]}
    assert players["3"].split()[1] == "1"  # the net that played iteration 3
    weights("cut", "--from", "old", *ALONE)
    assert run_json("train", "cut", "--iterations", 3)["weights_sha256"] == straight


def test_each_setting_of_the_training_changes_the_weights():
    settings = [], ["--batch", 7], ["--window", 100], ["--uses", 3], ["--learners", 2]
    settings += (["--learning-rate", 0.0001],)
    found = {weights(f"run{n}", *it, total=1) for n, it in enumerate(settings)}
    assert len(found) == len(settings)


def test_each_learner_has_the_whole_window():
    share = ["--games", 30, "--learners", 3]  # ten games have at most 120 positions
    fitting = weights("fitting", *share, "--window", 120, total=1)
    assert fitting == weights("wide", *share, "--window", 100000, total=1)


def test_more_learners_than_games_get_one_each():
    assert weights("many", "--games", 4, "--learners", 1024) == weights(
        "four", "--games", 4, "--learners", 4
    )
    assert sum(learners_of("many").values()) == 8


def test_the_games_reach_export_and_report():
    result = run_json("train", "run", *LEARNERS, "--iterations", 2)
    assert run_json("export", "run", "--out", "games.txt")["games"] == result["games"] == 60
    assert (
        run_json("export", "run", "--out", "samples.safetensors")["samples"] == result["positions"]
    )
    data = page_data("run")
    assert [it["iteration"] for it in data["iterations"]] == [1, 2]
    assert data["games"] and 0 < result["policy_loss"] < 3
    alone = run_json("train", "alone", *LEARNERS, "--learners", 1, "--iterations", 1)
    assert alone["positions"] == data["iterations"][0]["positions"]  # of the first net's games


@pytest.mark.slow
def test_kills_and_a_lost_state_change_nothing_across_changes_of_the_learners(start):
    first = [*LEARNERS, "--learners", 1, "--iterations", 1]
    run("train", "run", *first)
    for learners in 3, 1, 2:
        goal = iterations_of("run") + 2
        program = start("train", "run", "--iterations", 100000, "--learners", learners)
        program.wait_for(lambda goal=goal: iterations_of("run") >= goal, "two iterations")
        program.kill()
    total = iterations_of("run") + 1
    result = run_json("train", "run", "--iterations", total)
    assert [it["value"] for it in result["setting_changes"]] == [3, 1, 2]
    run("train", "calm", *first)
    for change in result["setting_changes"]:
        run("train", "calm", "--iterations", change["iteration"] - 1)
        run("train", "calm", "--iterations", change["iteration"], "--learners", change["value"])
    calm = run_json("train", "calm", "--iterations", total)
    assert calm["weights_sha256"] == result["weights_sha256"]
    assert filecmp.cmp("run/trainer.state", "calm/trainer.state", shallow=False)
    Path("run/trainer.state").unlink()
    assert f"games of iterations 1 to {total}" in run("train", "run").stderr
    assert filecmp.cmp("run/trainer.state", "calm/trainer.state", shallow=False)


def test_a_run_that_diverges_gets_the_advice_that_one_trainer_gives():
    def advice(learners):
        options = ["--learners", learners, "--learning-rate", 1e6, "--batch", 32, "--iterations", 3]
        said = fails("train", learners, *LEARNERS, *options, saying="diverged", code=1).stderr
        assert iterations_of(learners) == 0
        return said[said.index(", in iteration") :]

    assert advice(3) == advice(1)
    assert "iteration 1" in advice(3) and "--from and a lower --learning-rate" in advice(3)
    assert run_json("train", "new", *LEARNERS, "--from", 3, "--iterations", 1)["iterations"] == 1


@pytest.mark.slow
def test_a_farm_that_is_too_large_is_told_of_at_once_and_the_advice_works(start):
    command = ["train", "run", "--size", 4, "--eval-every", 0, "--worker", "threads:12"]
    program = start(*command, "--iterations", 100000)
    program.wait_for(lambda: "the farm has 12 threads" in program.stderr, "the advice")
    program.interrupt()
    assert program.stderr.count("the farm has") == 1
    advice = re.search(r"(--learners \d+) would use them all", program.stderr)[1].split()
    # The farm is sized twice, half a second apart, before anything is said.
    before = iterations_of("run")
    total = run_json("status", "run")["seconds"] + 1.5
    followed = run(*command, *advice, "--time", f"{total:.1f}s")
    assert iterations_of("run") > before
    assert "the farm has" not in followed.stderr + followed.stdout + run("status", "run").stdout
