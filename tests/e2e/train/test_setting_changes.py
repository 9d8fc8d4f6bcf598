"""Settings that are given anew when a run goes on."""

import shutil
import sqlite3
from pathlib import Path

import pytest

from support import fails, page_data, run, run_json

RUN = ["--size", 4, "--games", 30, "--sims", 4, "--exact", 4, "--batch", 100]
RUN += ["--eval-every", 3, "--eval-games", 8, "--trainer-threads", 1]
DUELS = ["--promotion-games", 8, "--promotion-threshold", 0.5]


def train(total, *options, folder="run"):
    return run_json("train", folder, "--iterations", total, *options)


def changes(result):
    return [(it["iteration"], it["name"], it["value"]) for it in result["setting_changes"]]


def outcome(result):
    return [result[key] for key in ("weights_sha256", "policy_loss", "setting_changes")]


def players():
    """The nets that played the last iterations, by iteration."""
    games = page_data("run")["games"]
    return {int(it["title"].split()[3][:-1]): int(it["black"].split()[1]) for it in games}


def test_changes_are_told_recorded_once_and_copied():
    train(2, *RUN)
    run("copy", "run", "copy")
    command = ["train", "run", "--iterations", 3, "--sims", 6, "--uses", 0.7, "--learners", 2]
    told = run(*command).stderr
    assert "--sims is 6 from iteration 3; it was 4" in told
    assert "--learners is 2 from iteration 3; it was unset" in told
    assert "from iteration" not in run(*command).stderr
    status = run_json("status", "run")
    assert changes(status) == [(3, "sims", 6), (3, "learners", 2), (3, "uses", 0.7)]
    assert [it["previous"] for it in status["setting_changes"]] == [4, None, 1.5]
    assert status["settings"].items() >= {"sims": 6, "uses": 0.7, "learners": 2}.items()
    assert "--uses is 0.7 from iteration 3; it was 1.5" in run("status", "run").stdout
    assert outcome(run_json("copy", "run", "copy")) == outcome(status)
    assert outcome(train(4, folder="copy")) == outcome(train(4))


def test_a_change_replaces_one_that_no_iteration_has_used():
    train(1, *RUN)
    train(1, "--sims", 5)
    assert changes(train(1, "--sims", 6)) == [(2, "sims", 6)]
    assert changes(train(1, "--sims", 4)) == []
    assert outcome(train(2)) == outcome(train(2, *RUN, folder="straight"))


@pytest.mark.parametrize("change", [["--sims", 6], ["--uses", 0.5], ["--lag", 1]])
def test_a_change_holds_from_the_next_iteration_even_when_all_is_learned_again(change):
    first = train(2, *RUN, "--lag", 0)
    shutil.copytree("run", "unchanged")
    train(4, *change)
    Path("run/trainer.state").unlink()
    again = train(5)
    train(2, *RUN, "--lag", 0, folder="steps")
    assert outcome(again) == outcome(train(5, *change, folder="steps"))
    assert again["weights_sha256"] != train(5, folder="unchanged")["weights_sha256"]
    assert again["evaluations"][:4] == first["evaluations"]


def test_a_raised_lag_grows_by_steps_and_a_lowered_one_holds_at_once():
    train(6, *RUN, "--keep", 1, "--lag", 0)
    train(10, "--lag", 8)
    assert players().items() >= {7: 6, 8: 6, 9: 6, 10: 6}.items()
    train(10, "--lag", 0)
    train(11, "--lag", 8)
    train(13, "--lag", 1)
    assert players().items() >= {11: 6, 12: 10, 13: 11}.items()


def test_a_run_with_changes_repeats_through_kills(start):
    def recorded():
        return run_json("status", "run")["iterations"]

    options = [*RUN, *DUELS, "--keep", 1, "--window", 600]
    train(1, *options)
    for change in ["--lag", 3, "--sims", 40], ["--uses", 0.5, "--sims", 3], ["--lag", 1]:
        goal = recorded() + 3
        program = start("train", "run", "--iterations", 100000, *change)
        program.wait_for(lambda goal=goal: recorded() >= goal, "three iterations")
        program.kill()
    total = recorded() + 2
    result = train(total)
    assert len(result["setting_changes"]) == 5
    train(1, *options, folder="again")
    for iteration, name, value in changes(result):
        train(iteration - 1, folder="again")
        train(iteration - 1, f"--{name}", value, folder="again")
    assert outcome(train(total, folder="again")) == outcome(result)


def test_what_cannot_hold_is_refused_and_changes_nothing():
    for resnet in ["--net", "resnet:1x16"], ["--trainer", "true"]:
        fails("train", "run", *resnet, "--learners", 2, saying="a resnet has one trainer")
    fails("train", "run", "--learners", 1025, saying="1024")
    assert not Path("run").exists()
    before = train(1, *RUN, "--net", "resnet:1x16", "--learners", 1)
    fails("train", "new", "--from", "run", "--learners", 2, saying="a resnet has one trainer")
    fails("train", "run", "--sims", 5, "--learners", 2, saying="a resnet has one trainer")
    fails("train", "run", "--sims", 5, "--batch", 7, saying="--batch is 100, not 7")
    status = run_json("status", "run")
    assert (status["settings"], status["setting_changes"]) == (before["settings"], [])
    train(1, "--lag", 1)
    with sqlite3.connect("run/ledger.sqlite") as ledger:
        ledger.execute("UPDATE setting_changes SET previous = 99")
    fails("status", "run", saying="a change of its setting lag is malformed")


def test_a_mature_run_plays_warmer_and_deeper_unless_it_is_told_otherwise():
    def onward(folder, *options):
        mature = "--from", "young", "--from-positions", 64_000_000  # 5 million games on 4x4
        return train(2, *small, *mature, *options, folder=folder)

    small = "--size", 4, "--games", 30, "--exact", 4, "--eval-every", 0
    assert train(1, *small, folder="young")["settings"]["sims"] == 10
    grown = onward("grown")
    assert grown["settings"]["sims"] == 22
    assert "22 simulations a move, and temperature 3 for 34 moves" in run("status", "grown").stdout
    hot = "--sims", 22, "--warming", 1, "--temperature", 3, "--temperature-moves", 34
    assert onward("told", *hot)["weights_sha256"] == grown["weights_sha256"]
    assert onward("cool", "--warming", 1)["weights_sha256"] != grown["weights_sha256"]
    assert onward("shallow", "--sims", 10)["weights_sha256"] != grown["weights_sha256"]
