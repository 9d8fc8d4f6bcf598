"""A few seconds of the soak, and its judgement of leaks. scripts/soak runs the whole."""

import json
import os
import runpy
import subprocess
import sys

import pytest

from support import PATIENCE, ROOT, lan, need, redis_server, sshd

pytestmark = pytest.mark.no_sanitizer


@pytest.mark.slow
def test_a_short_soak_ends_with_the_weights_of_an_undisturbed_run():
    need(lan.is_available(), "this needs root, ip and nft, for network namespaces")
    need(sshd.is_available() and redis_server.is_available(), "this needs sshd and Redis")
    options = ["--minutes=0.1", "--faults=8", "--size=6", "--games=300", "--folder=soak"]
    output = subprocess.check_output(
        [sys.executable, ROOT / "tests/soak/soak.py", *options],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests/e2e")},
        timeout=2 * PATIENCE,
    )
    result = json.loads(output)
    assert result["faults"] >= 6 and result["iterations"] >= 2
    assert result["weights_sha256"] == result["undisturbed_sha256"]


def test_steady_growth_is_a_leak_and_a_start_that_levels_off_is_not():
    module = runpy.run_path(str(ROOT / "tests/soak/usage.py"))
    usage = module["Usage"]()
    for second in range(400):
        level = {"time": second, "megabytes": min(100 + second, 180), "files": 9, "threads": 4}
        usage.lives["sound", 1].append(level)
        usage.lives["leaky", 2].append({**level, "megabytes": 100 + second / 4, "files": second})
    assert module["leaks"](usage.longest_lives()) == [
        "leaky: megabytes grew from 137 to 187",
        "leaky: files grew from 150 to 350",
    ]
