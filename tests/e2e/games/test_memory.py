"""Memory does not grow with the games played."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import command_line, need, run


def peak_kilobytes(*arguments):
    """Through GNU time, since the peak of pytest's own child would include pytest's memory."""
    need(shutil.which("time"), "the package time is not installed")
    words = ["time", "--format=%M", "--output=peak", *command_line(*arguments)]
    subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
    return int(Path("peak").read_text())


@pytest.mark.slow
def test_ten_times_the_games_take_the_same_memory():
    run("train", "run", "--iterations", 1, "--games", 20)
    few, many = (
        peak_kilobytes("selfplay", "run,sims=4", "--games", games, "--out", "games.txt")
        for games in (1000, 10000)
    )
    assert many <= 1.1 * few
