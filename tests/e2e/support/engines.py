"""Outside engines that misbehave on cue."""

import shlex
import sys
from pathlib import Path

from support import ROOT, is_running, wait_for

BLACK_MUST_PASS = "d3c3b3b2f5a3a1c1"


def engine_command(cases):
    """An engine that runs the arms of a shell `case` on each line, which it adds to the file `log`.

    It has a child of its own, and both add their numbers to the file `pids`.
    """
    Path("fake engine").write_text(
        "sleep 600 & echo $$ $! >>pids\n"
        f'while read -r line; do echo "$line" >>log; case $line in\n{cases}\nesac; done\n'
    )
    return "sh 'fake engine'"


def expect_engines_to_end():
    pids = Path("pids").read_text().split()
    assert pids
    wait_for(lambda: not any(map(is_running, pids)), "the engines to end")


def flaky_engine(percent, kinds, settings=""):
    """A player that fails in so many percent of its games. failures() then lists them."""
    words = [sys.executable, "-S", ROOT / "tests/tools/flaky_engine.py", percent, kinds, "failures"]
    return f"gtp,name=flaky{settings}:{shlex.join(map(str, words))}"


def failures():
    """Pairs of a kind and the game's moves."""
    return {tuple(line.split()) for line in Path("failures").read_text().splitlines()}
