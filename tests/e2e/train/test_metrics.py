"""The metrics files, as JSON and through TensorBoard's own reader, and `status --watch`."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import termios
from pathlib import Path

import pytest

from support import PATIENCE, ROOT, fails, need, run, run_json
from support.small_runs import rated_run

RUN = ["--size", 4, "--games", 30, "--net", "resnet:1x16", "--sims", 2, "--batch", 100]
RUN += ["--eval-every", 2, "--eval-games", 4, "--promotion-games", 4]
LINES, EVENTS = Path("run/metrics.jsonl"), Path("run/events.out.tfevents.0.flipfarm")
OPPONENTS = "greedy", "minimax,depth=4"

PYTHON = ROOT / "build-tools/bin/python"
# Without purging, so that it would show repeats.
READER = """
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1], {"scalars": 0}, purge_orphaned_data=False).Reload()
json.dump({tag: [[it.step, it.value, it.wall_time] for it in events.Scalars(tag)]
           for tag in events.Tags()["scalars"]}, sys.stdout)
"""


def lines():
    return [json.loads(line) for line in LINES.read_text().splitlines()]


def written():
    return LINES.read_text().count('"iteration","iteration"') if LINES.exists() else 0


def entries():
    return [(line["iteration"], line.get("opponent")) for line in lines()]


def expected_entries(total, also_evaluated=()):
    evaluated = {1, total, *range(2, total, 2), *also_evaluated}
    return [
        (number, opponent)
        for number in range(1, total + 1)
        for opponent in (None, *(OPPONENTS if number in evaluated else ()))
    ]


def train_with_stops(start):
    """Returns the total of iterations, having checked that a resume only ever appends."""
    seen = [b"", b""]
    for stop in "kill", "interrupt", "kill":
        goal = written() + 2
        program = start("train", "run", *RUN, "--iterations", 100000)
        program.wait_for(lambda goal=goal: written() >= goal, "metrics while it trains")
        getattr(program, stop)()
        now = [LINES.read_bytes(), EVENTS.read_bytes()]
        assert all(map(bytes.startswith, now, seen))
        seen = now
    total = run_json("status", "run")["iterations"] + 2
    run("train", "run", "--iterations", total)
    return total


def test_lines_have_no_gaps_or_repeats_after_stops_and_agree_with_status(start):
    total = train_with_stops(start)
    assert entries() == expected_entries(total)
    status, (last, _, strength) = run_json("status", "run"), lines()[-3:]
    for key in "games", "positions", "seconds", "policy_loss", "value_loss", "best_iteration":
        assert last[key] == status[key]
    assert last["games_per_second"] == pytest.approx(30 / last["iteration_seconds"])
    assert strength.items() >= status["evaluations"][-1].items()
    assert strength["score_low"] <= strength["score"] <= strength["score_high"]
    assert abs(last["time"] - LINES.stat().st_mtime) < PATIENCE


def read_scalars():
    installed = list(PYTHON.parents[1].glob("lib/*/site-packages/tensorboard"))
    need(installed, "TensorBoard is not in build-tools/, where `.ci/run` installs it")
    return json.loads(subprocess.check_output([PYTHON, "-c", READER, "run"], timeout=PATIENCE))


@pytest.mark.no_sanitizer
def test_tensorboard_reads_the_ratings(made_once):
    ratings, scalars = rated_run(made_once)["ratings"], read_scalars()
    for key in "elo", "elo_low", "elo_high", "games":
        points = [point[:2] for point in scalars[f"rating/{key}"]]
        assert points == [[it["iteration"], pytest.approx(it[key])] for it in ratings]


@pytest.mark.no_sanitizer
def test_tensorboard_reads_the_same_numbers(start):
    total = train_with_stops(start)
    scalars = read_scalars()
    assert [step for step, _, _ in scalars["loss/policy_loss"]] == list(range(1, total + 1))
    assert {"speed/games_per_second", "promotion/promotion_score", "vs greedy/score"} < {*scalars}
    for tag, points in scalars.items():
        group, key = tag.split("/")
        opponent = group[3:] if group.startswith("vs ") else None
        wanted = [it for it in lines() if it.get("opponent") == opponent and it[key] is not None]
        assert points == [[it["iteration"], pytest.approx(it[key]), it["time"]] for it in wanted]


def test_torn_lost_and_foreign_files_are_mended():
    run("train", "run", *RUN, "--iterations", 3)
    whole = {path: path.read_bytes() for path in (LINES, EVENTS)}
    for damage in lambda data: data[:-7], lambda data: data + data, lambda data: b"?" + data, None:
        for path, data in whole.items():
            path.write_bytes(damage(data)) if damage else path.unlink()
        run("train", "run")
        assert {path: path.read_bytes() for path in whole} == whole
    run("copy", "run", "copy")
    assert {path: Path("copy", path.name).read_bytes() for path in whole} == whole


def test_what_a_restored_ledger_lacks_is_taken_out():
    run("train", "run", *RUN, "--iterations", 2)
    shutil.copytree("run", "backup")
    run("train", "run", "--iterations", 6)
    for path in LINES, EVENTS:
        shutil.copy(path, "backup")
    shutil.rmtree("run")
    Path("backup").rename("run")
    run("train", "run", "--iterations", 3)
    assert entries() == expected_entries(3)


def test_training_goes_on_when_they_cannot_be_written():
    run("train", "run", *RUN, "--iterations", 1)
    LINES.unlink()
    LINES.mkdir()
    assert run("train", "run", "--iterations", 3).stderr.count(f"cannot write {LINES}") == 1
    LINES.rmdir()
    run("train", "run", "--iterations", 4)
    assert entries() == expected_entries(4, also_evaluated=[3])


@pytest.fixture
def unfinished(start):
    program = start("train", "run", *RUN, "--iterations", 100000)
    program.wait_for(written, "an iteration")
    program.interrupt()
    return run_json("status", "run")["iterations"]


def test_watch_follows_a_run_to_its_end(start, unfinished):
    watcher = start("status", "run", "--watch", "--interval", "0.05s", "--json")
    watcher.wait_for(lambda: watcher.stdout.count("\n") >= 2, "two views")
    run("train", "run", "--iterations", unfinished + 3)
    watcher.finish()
    views = [json.loads(line) for line in watcher.stdout.splitlines()]
    assert (views[0]["iterations"], views[0]["finished"]) == (unfinished, False)
    assert (views[-1]["iterations"], views[-1]["finished"]) == (unfinished + 3, True)
    assert views[-1]["evaluations"][-1]["iteration"] == unfinished + 3


def test_watch_redraws_within_a_terminal_until_ctrl_c(start, unfinished):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (8, 40))
    environment = {**os.environ, "TERM": "xterm"}
    watcher = start("status", "run", "--watch", "--interval=0.05s", stdout=theirs, env=environment)
    os.close(theirs)
    with contextlib.closing(os.fdopen(ours, "rb", buffering=0)) as terminal:
        shown = b""
        while shown.count(b"\x1b[J") < 2:
            shown += terminal.read(4096)
        watcher.interrupt()
    rows = shown.decode().split("\x1b[H")[2].split("\x1b[K\r\n")[:-1]
    assert rows[1].startswith(f"iterations   {unfinished},")
    assert len(rows) == 7 and rows[-1] == "..." and max(map(len, rows)) == 39


def test_watch_refuses_what_it_cannot_follow():
    fails("status", "nowhere", "--watch", saying="there is no run in nowhere")
    fails("status", "nowhere", "--interval", "2s", saying="--interval needs --watch")
