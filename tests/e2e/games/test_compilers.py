"""Games and a pattern net's weights do not depend on the compiler."""

import filecmp
import json

import pytest

from support import run, run_json
from support.installing import output_of

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]


@pytest.fixture
def other_json(clone_prefix):
    """Like run_json(), with an optimised program from the compiler that did not make PROGRAM."""
    program = clone_prefix / "bin/flipfarm"
    return lambda *arguments: json.loads(output_of(program, *arguments, "--json"))


def test_gcc_and_clang_give_one_signature_and_one_digest(other_json):
    assert other_json("bench")["signature"] == run_json("bench")["signature"]
    for net, sims, games in ("pattern2", 32, 16), ("resnet:1x16", 4, 4):
        settings = ["--net", net, "--games", 4 * games, "--sims", 8, "--eval-every", 0]
        run("train", net[:6], *settings, "--iterations", 2)
        episodes = ["selfplay", f"{net[:6]},sims={sims},exact=6", "--games", games, "--seed", 5]
        digest = run_json(*episodes)["digest"]
        for evaluator in ["auto", "blas", "reference"]:
            assert other_json(*episodes, "--evaluator", evaluator)["digest"] == digest


@pytest.mark.parametrize("learners", [1, 3])
def test_gcc_and_clang_train_one_pattern_net(other_json, learners):
    settings = ["--size", 6, "--games", 60, "--sims", 8, "--eval-every", 0, "--iterations", 3]
    settings += ["--learners", learners]
    other = other_json("train", "other", *settings)
    assert other["weights_sha256"] == run_json("train", "run", *settings)["weights_sha256"]
    assert filecmp.cmp("run/trainer.state", "other/trainer.state", shallow=False)
