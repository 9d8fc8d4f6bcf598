"""Memory does not grow with the games played."""

import os
import subprocess

import pytest

from support import command_line, run


def peak_kilobytes(*arguments):
    process = subprocess.Popen(command_line(*arguments), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return usage.ru_maxrss


@pytest.mark.slow
def test_ten_times_the_games_take_the_same_memory():
    run("train", "run", "--iterations", 1, "--games", 20)
    few, many = (
        peak_kilobytes("selfplay", "run,sims=4", "--games", games, "--out", "games.txt")
        for games in (1000, 10000)
    )
    assert many <= 1.1 * few
