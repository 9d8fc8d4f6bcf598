"""A game does not depend on the compiler."""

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
    for net, sims, games in ("pattern", 32, 16), ("resnet:1x16", 4, 4):
        settings = ["--net", net, "--games", 4 * games, "--sims", 8, "--eval-every", 0]
        run("train", net[:6], *settings, "--iterations", 2)
        episodes = ["selfplay", f"{net[:6]},sims={sims},exact=6", "--games", games, "--seed", 5]
        digest = run_json(*episodes)["digest"]
        for evaluator in ["auto", "blas", "reference"]:
            assert other_json(*episodes, "--evaluator", evaluator)["digest"] == digest
