"""No command deletes or overwrites a file that flipfarm did not write for that purpose."""

import contextlib
import hashlib
import os
import shlex
import shutil
import sqlite3
from pathlib import Path

import pytest

from support import PROGRAM, fails, run, run_json
from support.small_runs import RUN, train
from support.trainers import COUNTING

HASH = hashlib.sha256(b"mine").hexdigest()


def plant(folder, *names, size=4):
    """Writes old files of the user's, and returns a check that they are still there."""
    paths = [Path(folder, name) for name in names]
    contents = b"mine" * (size // 4)
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
        os.utime(path, (1e9, 1e9))
    return lambda: all(path.exists() and path.read_bytes() == contents for path in paths)


def contents_of(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "sqlite" not in path.name}


def lose_ledger(path, how):
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
    if how == "empty":
        path.touch()
    elif how == "blank":
        with contextlib.closing(sqlite3.connect(path)) as ledger:
            ledger.execute("PRAGMA journal_mode = WAL")
    elif how == "of a run":
        train("other", 1, "--seed", 9)
        shutil.copy("other/ledger.sqlite", path)
    elif how == "of a store":
        run("duel", "random", "greedy", "--size", 4, "--games", 2, "--store", "other")
        shutil.copy("other/matches.sqlite", path)


@pytest.mark.parametrize("how", ["missing", "empty", "blank", "of a run", "of a store"])
def test_trained_nets_without_their_ledger_are_left_alone(how):
    train("run", 2)
    shutil.copytree("run", "source")
    lose_ledger(Path("run/ledger.sqlite"), how)
    before = contents_of("run")
    fails("train", "run", *RUN, "--iterations", 3, saying=["ledger", "new "])
    fails("copy", "source", "run", saying="new ")
    assert contents_of("run") == before


@pytest.mark.parametrize("how", ["missing", "empty", "blank", "of a run"])
def test_a_store_without_its_ledger_is_left_alone(how):
    duel = ["duel", "random", "greedy", "--size", 4, "--games", 2, "--store", "store"]
    run(*duel)
    is_intact = plant("store", "nets/mine.safetensors")
    lose_ledger(Path("store/matches.sqlite"), how)
    fails(*duel, saying=["matches.sqlite", "new "])
    assert is_intact()


@pytest.mark.parametrize("command", ["status", "train"])
def test_the_log_of_an_emptied_ledger_is_kept(command):
    is_intact = plant("run", "ledger.sqlite-wal")
    Path("run/ledger.sqlite").touch()
    fails(command, "run", *([*RUN, "--iterations", 1] if command == "train" else []), saying="-wal")
    assert is_intact()


def test_pruning_spares_the_users_files():
    train("run", 5)
    names = "3.safetensors", "0000001.safetensors", "-1.safetensors", "000001.safetensors"
    names += "mine.partial", "000002.safetensors.mine.partial", "../trainer.py.partial"
    is_intact = plant("run/nets", *names)
    Path("run/nets/000002.safetensors.7.partial").touch()
    train("run", 7)
    assert is_intact()
    assert not [*Path("run/nets").glob("000003.*"), *Path("run/nets").glob("*.7.partial")]


def test_a_file_in_the_place_of_a_new_net_is_moved_aside():
    train("run", 1)
    plant("run/nets", "000002.safetensors")
    is_intact = plant(".", "elsewhere")
    Path("run/nets/000003.safetensors").symlink_to("../../elsewhere")
    assert "000002.safetensors.1.old" in run("train", "run", "--iterations", 3).stderr
    assert Path("run/nets/000002.safetensors.1.old").read_text() == "mine"
    assert is_intact()


def test_an_outside_trainer_keeps_its_own_files():
    train("run", 1, *COUNTING)
    is_intact = plant("run/exchange", "optimiser.pt", "1.safetensors", "000000.safetensors.keep")
    train("run", 2, *COUNTING)
    assert is_intact()


@pytest.mark.parametrize("line", ['{"loss": 0.5}\n', "notes"])
def test_another_programs_metrics_are_moved_aside(line):
    train("run", 1)
    metrics = Path("run/metrics.jsonl")
    ours = metrics.read_text()
    metrics.write_text(ours + line)
    train("run", 1)
    assert metrics.read_text() == ours
    assert Path("run/metrics.jsonl.1.old").read_text() == ours + line


def test_the_cache_and_clean_spare_the_users_files(monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    root = Path(os.environ["XDG_CACHE_HOME"], "flipfarm")
    names = [f"weights/{HASH}{ending}" for ending in ("", ".txt", ".backup", "-notes")]
    names += ["programs/worker-notes", f"programs/worker-{HASH}.mine", "programs/partial.backup"]
    is_intact = plant(root, *names, size=2 << 20)
    train("run", 1)
    worker = f"exec:{shlex.quote(str(PROGRAM))} worker --stdio --threads 1 --cache-mb 1"
    run("selfplay", "run,sims=2", "--games", 2, "--worker", worker)
    assert is_intact()
    assert run_json("clean")["hosts"][0]["files"] == 1
    assert is_intact()


def test_a_host_keeps_the_users_files_beside_the_worker_program(rig):
    host = rig.add_host()
    names = [*(f"worker-{i}" for i in range(6)), "partial.backup", "notes/partial.txt"]
    is_intact = plant(host.home / ".cache/flipfarm/programs", *names)
    run("selfplay", "random", "--size", 4, "--games", 2, "--worker", host.url(), *rig.options)
    assert is_intact()


def test_a_new_run_cannot_hide_a_net_of_another():
    train("run", 1)
    fails("train", "run@1", *RUN, "--iterations", 1, saying="one net of a run")
    fails("copy", "run", "run@1", saying="one net of a run")
    assert not Path("run@1").exists()


def test_a_backup_is_restored_as_the_message_on_a_lost_ledger_says():
    train("run", 2)
    whole = run_json("copy", "run", "backup")
    lose_ledger(Path("run/ledger.sqlite"), "empty")
    fails("train", "run", saying="name a new folder, also to restore a backup in")
    assert run_json("copy", "backup", "new")["weights_sha256"] == whole["weights_sha256"]
