"""Runs, match stores and copies go on to the same result after a power cut at any step."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import run, run_json
from support.power_cuts import Disk, after_each_cut, restore
from support.small_runs import ALONE, RUN, iterations_of, train
from support.trainers import COUNTING

pytestmark = pytest.mark.no_sanitizer

DISK = Path("disk")


@pytest.fixture(autouse=True)
def _make_the_disk(_work_in_scratch_folder):
    DISK.mkdir()


@pytest.mark.parametrize(
    ("before", "options"),
    [
        pytest.param(0, [], id="new", marks=pytest.mark.slow),
        pytest.param(4, ["--eval-every", 3, "--eval-games", 2], id="extended"),
        pytest.param(
            4, ["--net", "pattern2", "--learners", 2], id="learners", marks=pytest.mark.slow
        ),
        pytest.param(4, COUNTING, id="outside trainer", marks=pytest.mark.slow),
    ],
)
def test_a_run_resumes(before, options):
    folder, goal = (
        DISK / "new" / "run",
        before + (1 if options == COUNTING or "--learners" in options else 2),
    )
    if before:
        train(folder, before, *options)
        shutil.copytree(folder, "unbroken")
    train("unbroken", goal, *options)
    state = Path("unbroken/trainer.state").read_bytes()
    expected = train("unbroken", goal + 1, *options)[:2]
    command = ["train", folder, *RUN, *ALONE, "--iterations", goal, *options]
    for ended in after_each_cut(DISK, *command):
        assert not ended or iterations_of(folder) == goal
        shutil.rmtree("repeated", ignore_errors=True)
        if folder.exists():
            shutil.copytree(folder, "repeated")
        train("repeated", goal, *options)
        assert Path("repeated/trainer.state").read_bytes() == state
        assert train(folder, goal + 1, *options)[:2] == expected
        assert not [*folder.rglob("*.partial"), *folder.rglob("*.old")]


def test_a_reader_that_holds_the_ledger_does_not_keep_it_from_the_disk():
    folder = DISK / "run"
    train(folder, 1)
    # In a process of its own: each file that this one closes would lose its locks.
    hold = """import sqlite3, sys
ledger = sqlite3.connect(sys.argv[1])
print(ledger.execute("BEGIN").execute("SELECT count(*) FROM settings").fetchall(), flush=True)
sys.stdin.read()"""
    reading = [sys.executable, "-c", hold, folder / "ledger.sqlite"]
    with (
        contextlib.closing(Disk(DISK)) as disk,
        subprocess.Popen(reading, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader,
    ):
        assert reader.stdout.readline()
        assert disk.run("train", folder, *ALONE, "--iterations", 6).returncode == 0
        cut = disk.synced()
    restore(cut, DISK)
    assert iterations_of(folder) == 6
    assert train(folder, 7) == train("unbroken", 7)


def test_the_main_file_of_a_killed_run_has_all_but_the_last_games(start):
    program = start("train", "run", *RUN, *ALONE, "--iterations", 99999, "--sims", 2000)
    nets = Path("run/nets")
    program.wait_for((nets / "000003.safetensors").exists, "a net")
    program.wait_for(lambda: not (nets / "000001.safetensors").exists(), "pruning")
    program.kill()
    Path("run/ledger.sqlite-wal").unlink()
    done = iterations_of("run")
    assert done >= 4
    assert run_json("train", "run", *ALONE, "--iterations", done + 1)["iterations"] == done + 1


def test_a_stored_match_resumes():
    train("run", 1)
    duel = ["duel", "run@1,sims=2", "run@0,sims=2", *ALONE, "--games", 20]
    expected = run_json(*duel)["digest"]
    duel += ["--store", DISK / "new" / "store"]
    for ended in after_each_cut(DISK, *duel):
        if ended:
            assert len(list(DISK.glob("new/store/nets/*.safetensors"))) == 2
            assert "20 games are already stored" in run(*duel).stderr
        assert run_json(*duel)["digest"] == expected


@pytest.mark.parametrize("earlier", [pytest.param(0, marks=pytest.mark.slow), 1])
def test_a_copy_is_the_earlier_run_or_the_new_one(earlier):
    backup = DISK / "new" / "backup"
    if earlier:
        train("run", earlier)
        run("copy", "run", backup)
    train("run", 5)
    expected = train("unbroken", 6)
    for ended in after_each_cut(DISK, "copy", "run", backup):
        if earlier or ended:
            shutil.rmtree("restored", ignore_errors=True)
            shutil.copytree(backup, "restored")
            assert iterations_of("restored") in ([5] if ended else [earlier, 5])
            assert train("restored", 6) == expected
        assert run_json("copy", "run", backup)["iterations"] == 5
        assert not [*backup.rglob("*.partial"), *backup.rglob("*.old"), *backup.glob("*.copied")]
        assert train(backup, 6) == expected


@pytest.mark.slow
def test_a_sync_that_fails_stops_the_run_or_is_made_up_for():
    folder = DISK / "run"
    train(folder, 4)
    shutil.copytree(folder, "earlier")
    expected = train("unbroken", 6)
    stops = 0
    for failing in range(1, 100):
        shutil.rmtree(folder)
        shutil.copytree("earlier", folder)
        with contextlib.closing(Disk(DISK, failing)) as disk:
            result = disk.run("train", folder, *ALONE, "--iterations", 5)
            restore(disk.synced(), DISK)
        if result.returncode == 0:
            assert iterations_of(folder) == 5
        else:
            stops += 1
            assert result.returncode == 1
            assert "Input/output error" in result.stderr
        assert train(folder, 6) == expected
        if disk.syncs < failing:
            break
    assert stops >= 6
