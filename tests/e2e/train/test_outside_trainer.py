"""`train --trainer`, with small programs that keep or break the contract."""

from pathlib import Path

import pytest

from support import fails, is_running, run, run_json, tensors, wait_for
from support.trainers import COUNTING, trainer

TRAIN = ["--size", 4, "--net", "resnet:1x16", "--games", 8, "--sims", 4, "--batch", 32]
TRAIN += ["--eval-every", 0]


def test_the_program_gets_samples_and_its_own_last_file():
    folder = "a run; $HOME 'x"
    log = run("train", folder, *TRAIN, "--iterations", 3, *COUNTING).stderr
    status = run_json("status", folder)
    assert (status["policy_loss"], status["value_loss"]) == (0.5, 0.25)
    counts = [int(line.split()[4]) for line in log.splitlines() if line.startswith("trainer: call")]
    assert all(count % 32 == 0 for count in counts)
    assert 0 <= sum(counts) - 1.5 * status["positions"] < 3 * 32
    for said in "call 3", "('iteration', '3')", "('batch', '32')", "('value_weight', '7')":
        assert said in log
    kept = sorted(path.name for path in Path(folder, "exchange").iterdir())
    assert kept == ["000002.safetensors", "000003.safetensors"]


@pytest.mark.parametrize(
    ("broken", "code", "saying"),
    [
        (trainer("raise SystemExit('out of memory')"), 1, "exited with code 1: out of memory"),
        (["--trainer", "sh -c 'kill -9 $$'"], 1, "killed by signal 9"),
        (["--trainer", "sh -c 'cat; exec >&-; sleep 0.2; exit 3'"], 1, "exited with code 3"),
        (["--trainer", "true"], 1, "did not write its last argument"),
        (["--trainer", "sh -c 'head -c 9000 $1 > $2'"], 1, "cut short"),
        (trainer("floats['head.bias'][2][0] = float('nan')"), 1, "head.bias holds NaN"),
        (trainer("floats = tensors.random_resnet(6)"), 1, "for size 6, not a resnet:1x16"),
        (["--trainer", "./no-such-program"], 2, "no-such-program"),
    ],
)
def test_after_a_failure_the_run_ends_with_the_weights_of_an_unbroken_one(broken, code, saying):
    run("train", "run", *TRAIN, "--iterations", 1, *COUNTING)
    fails("train", "run", "--iterations", 2, *broken, code=code, saying=["iteration 2", saying])
    assert run_json("status", "run")["iterations"] == 1
    resumed = run_json("train", "run", *COUNTING)
    unbroken = run_json("train", "other", *TRAIN, "--iterations", 2, *COUNTING)
    assert resumed["weights_sha256"] == unbroken["weights_sha256"]


def test_trainers_can_take_turns_and_no_stale_file_is_handed_back():
    run("train", "run", *TRAIN, "--iterations", 1, *COUNTING)
    wrote_and_failed = ["--trainer", "sh -c 'cp $1 $2; exit 1'"]
    fails("train", "run", "--iterations", 2, *wrote_and_failed, code=1, saying="code 1")
    stale, _ = tensors.read("run/exchange/000002.safetensors")
    assert "the built-in trainer takes over" in run("train", "run").stderr
    assert "call 1 " in run("train", "run", "--iterations", 3, *COUNTING).stderr
    assert tensors.read("run/exchange/000002.safetensors")[0]["stem.bias"] != stale["stem.bias"]


@pytest.mark.threads
def test_ctrl_c_ends_the_program(start):
    hang = "sh -c 'echo $$ > pid.new; mv pid.new pid; sleep 1000'"
    manager = start("train", "run", *TRAIN, "--trainer", hang)
    manager.wait_for(Path("pid").exists, "the trainer to start")
    manager.interrupt()
    wait_for(lambda: not is_running(Path("pid").read_text().strip()), "the trainer to end")
    assert run_json("train", "run", "--iterations", 1, *COUNTING)["iterations"] == 1


def test_it_needs_a_resnet_and_a_command():
    fails("train", "run", "--net", "pattern", "--trainer", "true", saying="--net resnet")
    fails("train", "run", "--trainer", "'open", saying="--trainer")
    assert not Path("run").exists()
    quick = ["--size", 4, "--games", 2, "--iterations", 1, "--eval-every", 0]
    result = run_json("train", "run", *quick, "--trainer", "sh -c 'cp $1 $2'")
    assert (result["settings"]["net"], result["policy_loss"]) == ("resnet:4x32", None)
