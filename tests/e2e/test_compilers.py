"""A game does not depend on the compiler."""

import json
import os
import shutil
import subprocess

import pytest

from support import PROGRAM, ROOT, need, run, run_json

pytestmark = pytest.mark.slow


def output_of(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, check=False)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout


@pytest.fixture
def other_json(tmp_path_factory):
    """Like run_json(), with an optimised program from the compiler that did not make PROGRAM."""
    compiler = "gcc" if b"clang version" in PROGRAM.read_bytes() else "clang"
    need(shutil.which(compiler), f"{compiler} is not installed")
    folder = tmp_path_factory.mktemp(compiler)
    options = [f"-DCMAKE_C_COMPILER={compiler}", "-DFLIPFARM_WERROR=ON"]
    output_of("cmake", "-S", ROOT, "-B", folder, *options)
    output_of("cmake", "--build", folder, "--parallel", len(os.sched_getaffinity(0)))
    return lambda *arguments: json.loads(output_of(folder / "flipfarm", *arguments, "--json"))


def test_gcc_and_clang_give_one_signature_and_one_digest(other_json):
    assert other_json("bench")["signature"] == run_json("bench")["signature"]
    for net, sims, games in ("pattern", 32, 16), ("resnet:1x16", 4, 4):
        settings = ["--net", net, "--games", 4 * games, "--sims", 8, "--eval-every", 0]
        run("train", net[:6], *settings, "--iterations", 2)
        episodes = ["selfplay", f"{net[:6]},sims={sims},exact=6", "--games", games, "--seed", 5]
        digest = run_json(*episodes)["digest"]
        for evaluator in ["auto", "blas", "reference"]:
            assert other_json(*episodes, "--evaluator", evaluator)["digest"] == digest
