"""Clocks of outside engines, and their scaling to a worker's speed."""

import re
import shlex
from pathlib import Path

import pytest

from support import GRHINO, command_line, fails, need, run, run_json
from support.engines import engine_command

ACCEPT = "*) printf '=\\n\\n' ;;"
ONE_THREAD = ["--worker", "threads:1"]


def told(settings, cases="", *options):
    """What a GTP engine is told of its clock before its first move."""
    Path("log").unlink(missing_ok=True)
    engine = engine_command(f"genmove*) exit ;; {cases} {ACCEPT}")
    run("duel", f"gtp,{settings}:{engine}", "random", *(options or ONE_THREAD), code=1)
    return [line for line in Path("log").read_text().splitlines() if re.match(r"\S*time_", line)]


def logged(protocol, settings):
    """One of our players behind the protocol, with its input in the file `log`."""
    script = f"tee -a log | {shlex.join(command_line(protocol, 'greedy'))}"
    depth = "1:" if protocol == "nboard" else ""
    return f"{protocol},{settings}:{depth}{shlex.join(['sh', '-c', script])}"


def test_gtp_engines_are_told_as_much_as_they_understand():
    assert told("tc=90") == ["time_settings 90 0 0", "time_left black 90 0"]
    assert told("tc=10.5+0.1") == ["time_settings 11 0 0", "time_left black 10.500 0"]
    assert told("time=0.25s") == ["time_settings 0 1 1", "time_left black 0.250 1"]
    fischer = "known_command*) printf '= true\\n\\n' ;;"
    assert told("tc=10.5+0.1", fischer)[0] == "kata-time_settings fischer 10.500 0.100"
    strict = "time_left*.*) printf '? syntax error\\n\\n' ;;"
    assert told("tc=10.5+0.1", strict)[-1] == "time_left black 10 0"


def test_the_clock_gains_its_increments_and_starts_anew_for_each_game():
    result = run_json("duel", logged("gtp", "tc=1000+100"), "minimax", "--games", 2, *ONE_THREAD)
    given = 0
    for game in Path("log").read_text().split("clear_board")[1:]:
        times = [float(it) for it in re.findall(r"time_left \w+ (\S+) 0", game)]
        assert "kata-time_settings fischer 1000.000 100.000" in game and times[0] == 1000
        assert times[1:] == sorted(times[1:]) and len(times) > 10
        assert all(900 + 100 * i < it < 1000 + 100 * i for i, it in enumerate(times) if i)
        given += 1000 + 100 * len(times)
    assert result["player_seconds_given"] == given and result["clock_speed"] is None


def test_an_nboard_engine_can_work_out_its_clock_to_a_fraction():
    run("duel", logged("nboard", "tc=1000.5+100.25"), "minimax", "--games", 2, *ONE_THREAD)
    lefts = []
    for game in re.findall("set game (.*)", Path("log").read_text())[:10]:
        clock = re.search(r"TI\[(\d+):(\d\d)/(\d+):(\d\d)\]", game).groups()
        start, increment = (60 * int(clock[i]) + int(clock[i + 1]) for i in (0, 2))
        times = [float(it) for it in re.findall(r"B\[\w\d//([\d.]+)\]", game)]
        assert increment == 100 and len(times) == len(re.findall(r"B\[\w\d", game))
        lefts.append(start + sum(increment - it for it in times))
    assert lefts[0] == pytest.approx(1000.5, abs=0.002)
    assert all(900 + 100.25 * i < it < 1000.502 + 100.25 * i for i, it in enumerate(lefts))


def test_starting_up_is_not_charged():
    script = f"sleep 2.5; exec {shlex.join(command_line('gtp', 'greedy'))}"
    engine = "gtp,tc=2:" + shlex.join(["sh", "-c", script])
    assert run_json("duel", engine, "random", "--size", 4, "--games", 2)["complete"]


def test_clocks_are_scaled_to_the_workers_speed():
    # No machine is within a factor of 50, the most, of either speed.
    for speed, seconds in (1e6, 5000), (0.001, 2):
        lines = told("tc=100", "", *ONE_THREAD, "--clock-speed", speed)
        assert float(lines[-1].split()[2]) == pytest.approx(seconds, abs=0.002)
    assert told("time=7s", "", *ONE_THREAD, "--clock-speed", 1e6)[-1] == "time_left black 7 1"


def test_clocks_are_scaled_by_default_once_there_are_other_workers():
    worker = "exec:" + shlex.join(command_line("worker", "--stdio", "--allow-engine", "sh"))
    match = ["duel", logged("gtp", "tc=1000"), "random", "--games", 2, "--worker", worker]
    assert run_json(*match)["clock_speed"] > 0
    assert "time_left black 1000 0" not in Path("log").read_text()
    assert run_json(*match, "--clock-speed", 0)["clock_speed"] is None
    assert "time_left black 1000 0" in Path("log").read_text()


def test_grhino_plays_on_a_clock():
    need(GRHINO.exists(), "grhino is not installed")
    text = run("duel", f"gtp,tc=60+0.5:{GRHINO} -b 0 -l 1", "greedy", "--games", 2).stdout
    assert re.search(r"A's clock  \d+% of 1\d\d\.\d s used, 0 lost on time", text)


def test_a_store_keeps_the_speed_of_its_clocks():
    worker = "exec:" + shlex.join(command_line("worker", "--stdio", "--allow-engine", "sh"))
    match = ["duel", logged("gtp", "tc=1000"), "random", "--size", 4, "--store", "store", "--games"]
    speed = run_json(*match, 2, "--worker", worker)["clock_speed"]
    assert run_json(*match, 4)["clock_speed"] == speed > 0
    assert run_json(*match, 4, "--clock-speed", speed)["clock_speed"] == speed
    fails(*match, 6, "--clock-speed", 0, saying=f"--clock-speed is {speed}, not 0")
