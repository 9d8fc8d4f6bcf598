"""Whatever a worker's learners give, a run ends with an honest run's weights or says why not."""

import filecmp
import json
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.faults import WORKER, faulty, honest_after, shell
from support.small_runs import LEARNERS, learners_of
from support.spoiled_runs import UNAUDITED

TOTAL = 4


@pytest.fixture
def assert_honest(made_once):
    honest = made_once(
        "honest-learners", lambda path: run("train", path, *LEARNERS, "--iterations", TOTAL)
    )

    def check():
        status, expected = run_json("status", "run"), run_json("status", honest)
        for key in "weights_sha256", "positions", "policy_loss":
            assert status[key] == expected[key]
        assert (status["iterations_to_replay"], status["affected_iterations"]) == ([], [])
        assert filecmp.cmp("run/trainer.state", honest / "trainer.state", shallow=False)

    return check


@pytest.mark.parametrize(
    ("fault", "audits", "cause"),
    [
        ("wrong-changes", [], "differs from a replay"),
        ("unmatched-change", UNAUDITED, "does not match"),
        ("huge-change", UNAUDITED, "larger than training can make"),
        ("nan-loss", UNAUDITED, "impossible loss"),
        ("diverges", UNAUDITED, "training diverged"),
    ],
)
def test_a_bad_learner_is_refused_and_its_worker_named(assert_honest, fault, audits, cause):
    workers = [*faulty(fault), *honest_after("harmed"), *audits]
    result = run("train", "run", *LEARNERS, "--iterations", TOTAL, *workers, "--json")
    assert_honest()
    assert any(fault in line and cause in line for line in result.stderr.splitlines())
    assert json.loads(result.stdout)["caught_workers"] == [faulty(fault)[1]]
    assert faulty(fault)[1] not in learners_of("run")


@pytest.mark.parametrize("fault", ["diverges", "second-diverges"])
def test_a_learner_that_diverges_on_one_worker_only_is_not_put_down_to_the_run(
    assert_honest, fault
):
    command = ["train", "run", *LEARNERS, "--iterations", TOTAL]
    said = fails(*command, *faulty(fault), *UNAUDITED, saying="differs from a replay", code=1)
    assert "--learning-rate" not in said.stderr
    assert run_json(*command)["caught_workers"] == [faulty(fault)[1]]
    assert_honest()


def test_no_worker_is_caught_when_the_run_itself_diverges():
    command = ["train", "run", *LEARNERS, "--learning-rate", 1e6, "--batch", 32, *UNAUDITED]
    fails(*command, *shell(WORKER), saying="a lower --learning-rate", code=1)
    assert run_json("status", "run")["caught_workers"] == []


def same_worker(fault):
    """It keeps its name, whatever its fault."""
    Path("fault").write_text(fault)
    return shell(f"exec {faulty('')[1].removeprefix('exec:')} $(cat fault)")


def merge_and_catch(fault, *options, total=TOTAL):
    """Only the first iteration is by others, and the worker is caught in the last."""
    run("train", "run", *LEARNERS, *options, "--iterations", 1)
    run("train", "run", "--iterations", total - 1, *same_worker(fault), *UNAUDITED)
    catch = ["train", "run", "--iterations", total, *same_worker("nan-loss")]
    fails(*catch, saying="impossible loss", code=1)
    assert run_json("status", "run")["iterations_to_replay"] == list(range(2, total))


@pytest.mark.parametrize(
    "options", [pytest.param([], marks=pytest.mark.slow), ["--keep", 1]], ids=["kept", "pruned"]
)
def test_wrong_changes_that_were_merged_are_learned_again(assert_honest, options):
    merge_and_catch("wrong-changes", *options)
    assert "iteration 2 had wrong results; learning again" in run("train", "run").stderr
    assert_honest()


@pytest.mark.slow
def test_right_changes_of_a_caught_worker_stay(assert_honest):
    merge_and_catch("none")
    assert "had wrong results" not in run("train", "run").stderr
    assert_honest()


def test_a_worker_whose_learner_diverges_has_its_earlier_changes_undone(assert_honest):
    run("train", "run", *LEARNERS, "--iterations", 1)
    run("train", "run", "--iterations", TOTAL - 1, *same_worker("wrong-changes"), *UNAUDITED)
    Path("harmed").unlink()
    workers = [*same_worker("diverges"), *honest_after("harmed"), *UNAUDITED]
    run("train", "run", "--iterations", TOTAL, *workers)
    assert_honest()


def test_a_wrong_change_that_shows_when_the_trainer_is_restored_is_undone(assert_honest):
    run("train", "run", *LEARNERS, "--iterations", 1)
    run("train", "run", "--iterations", 2, *faulty("wrong-changes"), *UNAUDITED)
    Path("run/trainer.state").unlink()
    result = run_json("train", "run", "--iterations", TOTAL)
    assert result["caught_workers"] == [faulty("wrong-changes")[1]]
    assert_honest()


def test_nobody_is_caught_when_the_trainer_is_restored_from_right_changes(assert_honest):
    run("train", "run", *LEARNERS, "--iterations", 2, *shell(WORKER))
    Path("run/trainer.state").unlink()
    assert run_json("train", "run", "--iterations", TOTAL)["caught_workers"] == []
    assert_honest()


def test_a_caught_worker_cannot_clear_its_own_changes(assert_honest):
    merge_and_catch("wrong-changes")
    again = ["train", "run", *same_worker("wrong-changes"), *UNAUDITED]
    fails(*again, saying="differs from a replay", code=1)
    assert run_json("status", "run")["iterations_to_replay"] == [2, 3]
    run("train", "run")
    assert_honest()


@pytest.mark.slow
def test_wrong_changes_that_cannot_be_undone_are_named_for_good():
    merge_and_catch("wrong-changes", "--window", 300, total=6)
    result = run_json("train", "run")
    assert (result["affected_iterations"], result["iterations_to_replay"]) == ([2, 3, 4, 5], [])
