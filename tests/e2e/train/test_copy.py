"""A copy of a run shares nothing with it, and damage never reaches a good backup."""

import contextlib
import fcntl
import os
import shutil
import signal
import sqlite3
from pathlib import Path

import pytest

from support import fails, run, run_json
from support.power_cuts import Disk
from support.small_runs import train
from support.trainers import COUNTING


def files_of(folder):
    return [*sorted(Path(folder).glob("nets/*")), Path(folder, "trainer.state")]


def spoil(path):
    data = path.read_bytes()
    path.write_bytes(data[:-40] + bytes([data[-40] ^ 1]) + data[-39:])


def test_damage_to_the_run_spares_its_backup():
    train("run", 2)
    run("copy", "run", "backup")
    for path in files_of("run"):
        spoil(path)
    assert train("backup", 3) == train("unbroken", 3)


def test_a_backup_of_hard_links_becomes_independent():
    train("run", 2)
    shutil.copytree("run", "backup")
    Path("other").mkdir()
    for path in files_of("run"):
        ("backup" / path.relative_to("run")).unlink()
        os.link(path, "backup" / path.relative_to("run"))
        os.link(path, Path("other", path.name))
    train("run", 5)
    assert not Path("run/nets/000001.safetensors").exists()
    run("copy", "run", "backup")
    assert [path.stat().st_nlink for path in files_of("backup")] == [1] * 7


@pytest.mark.parametrize(
    "name", ["nets/000000.safetensors", "nets/000003.safetensors", "trainer.state", "ledger.sqlite"]
)
def test_a_damaged_run_does_not_replace_a_good_backup(name):
    train("run", 1)
    run("copy", "run", "backup")
    kept = {path: path.read_bytes() for path in files_of("backup")}
    train("run", 3)
    if name == "ledger.sqlite":
        with contextlib.closing(sqlite3.connect("run/ledger.sqlite")) as ledger, ledger:
            ledger.execute("UPDATE games SET record = substr(record, 1, 9) WHERE key % 9 = 0")
    else:
        spoil(Path("run", name))
    for folder in "backup", "new":
        fails("copy", "run", folder, saying=["damaged", name.removesuffix(".sqlite")])
    assert {path: path.read_bytes() for path in kept} == kept
    assert run_json("status", "backup")["iterations"] == 1
    assert train("backup", 3) == train("unbroken", 3)


def test_a_damaged_backup_is_mended():
    train("run", 2)
    run("copy", "run", "backup")
    for path in files_of("backup"):
        spoil(path)
    run("copy", "run", "backup")
    for path in files_of("run"):
        assert ("backup" / path.relative_to("run")).read_bytes() == path.read_bytes()


def test_a_copy_keeps_the_state_of_an_outside_trainer():
    train("run", 1, *COUNTING)
    run("copy", "run", "backup")
    assert train("backup", 2, *COUNTING) == train("run", 2, *COUNTING)


@pytest.mark.no_sanitizer
def test_the_backup_is_locked_at_every_step():
    train("run", 1)
    run("copy", "run", "backup")
    train("run", 2)
    locked = []

    class Prober(Disk):
        def answer(self, pid, file):
            with Path("backup/ledger.sqlite.lock").open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    locked.append(False)
                except BlockingIOError:
                    locked.append(True)
            return 0

    with contextlib.closing(Prober(Path("backup"))) as disk:
        assert disk.run("copy", "run", "backup").returncode == 0
    assert set(locked) == {True}


@pytest.mark.no_sanitizer
def test_an_interrupted_copy_leaves_the_earlier_backup():
    train("run", 1)
    run("copy", "run", "backup")
    train("run", 2)

    class Interrupter(Disk):
        def answer(self, pid, file):
            self.syncs += 1
            if self.syncs == 1:
                os.kill(pid, signal.SIGINT)
            return 0

    with contextlib.closing(Interrupter(Path("backup"))) as disk:
        assert disk.run("copy", "run", "backup").returncode == 130
    assert run_json("status", "backup")["iterations"] == 1
    assert run_json("copy", "run", "backup")["iterations"] == 2
