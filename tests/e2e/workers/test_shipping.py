"""Weights reach each host once, whatever happens to its cache or to the relay."""

import hashlib
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, fails, need, run, run_json, sshd, wait_for

WORKER = f"{shlex.quote(str(PROGRAM))} worker --stdio --threads 1"
TRAIN = ["--size", 4, "--games", 100, "--sims", 8, "--exact", 4, "--uses", 1, "--eval-every", 0]
WARNING = "cannot keep weights"


@pytest.fixture(scope="module")
def nets(tmp_path_factory):
    """nets(N) gives the arguments of a job with net N, and the digest of an undisturbed run."""
    folder = tmp_path_factory.mktemp("nets")
    run("train", folder, *TRAIN, "--iterations", 3)
    jobs = {n: ["selfplay", f"{folder}@{n},sims=4", "--games", 20] for n in (1, 2, 3)}
    return {n: (job, run_json(*job)["digest"]) for n, job in jobs.items()}.get


def play(job, *options):
    """Checks the digest, and gives the bytes of weights that the manager sent."""
    arguments, digest = job
    result = run_json(*arguments, *options)
    assert result["digest"] == digest
    assert all(worker["failures"] == 0 for worker in result["workers"])
    return sum(worker["weight_bytes"] for worker in result["workers"])


def worker(options=""):
    return ["--worker", f"exec:{WORKER} {options}"]


def local_cache():
    return Path(os.environ["XDG_CACHE_HOME"], "flipfarm")


def cached(root=None):
    """The files of a cache, each of which must match its name."""
    files = sorted((root or local_cache()).glob("weights/*"))
    assert all(hashlib.sha256(file.read_bytes()).hexdigest() == file.name for file in files)
    return files


@pytest.mark.parametrize("learners", [1, 2])
def test_of_a_run_only_the_nets_of_its_matches_are_cached(learners):
    matches = ["--eval-every", 100, "--eval-games", 2]  # for the first net and the last
    run("train", "run", *TRAIN, *matches, "--learners", learners, "--iterations", 5, *worker())
    assert len(cached()) == 2
    for net in "run@1", "run@5":
        result = run_json("selfplay", f"{net},sims=1", "--games", 2, *worker())
        assert result["workers"][0]["weight_bytes"] == 0


@pytest.mark.threads
def test_a_second_command_sends_no_weights(nets):
    sent = play(nets(1), *worker())
    [file] = cached()
    assert 0 < sent < file.stat().st_size
    assert play(nets(1), *worker(), *worker()) == 0
    assert play(nets(1), *worker("--cache-mb 0")) == sent
    assert play(nets(1), *worker("--cache-dir 'own folder'")) == sent
    assert len(cached(Path("own folder"))) == 1


def test_a_stale_file_of_the_same_name_is_replaced(nets):
    play(nets(1), *worker())
    [stale] = cached()
    size = play(nets(2), *worker())
    [wanted] = set(cached()) - {stale}
    stale.rename(wanted)
    assert play(nets(2), *worker()) == size
    assert cached() == [wanted]


def test_the_cache_keeps_to_its_bound(nets):
    play(nets(1), *worker())
    size = cached()[0].stat().st_size
    room_for_two = worker(f"--cache-mb {(2 * size >> 20) + 1}")
    was_sent = [play(nets(n), *room_for_two) > 0 for n in (2, 1, 3, 1, 2)]
    assert was_sent == [True, False, True, False, True]
    assert len(cached()) == 2


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("mount -t tmpfs -o size=64k none disk", "No space left"),
        ("ulimit -f 8", "File too large"),
        ("touch disk/weights", "Not a directory"),
    ],
)
def test_a_bad_disk_costs_only_the_cache_and_is_reported_once(script, cause):
    Path("disk").mkdir()
    prefix = "unshare --mount" if "mount" in script else ""
    probe = subprocess.run(f"{prefix} sh -c '{script}'", shell=True, check=False)
    need(probe.returncode == 0, "this user cannot mount a small disk")
    command = f"{script}; {WORKER} --cache-dir disk; find disk -type f -size +0 >litter"
    options = [*TRAIN, "--iterations", 3, "--eval-every", 1, "--eval-games", 2]
    result = run(
        "train", "far", *options, "--worker", f"exec:{prefix} sh -c {shlex.quote(command)}"
    )
    assert result.stderr.count(WARNING) == 1
    assert cause in result.stderr
    assert Path("litter").read_text() == ""
    expected = run_json("train", "near", *options)["weights_sha256"]
    assert run_json("status", "far")["weights_sha256"] == expected


def test_clean_empties_the_cache_and_spares_other_files(nets, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    play(nets(1), *worker())
    size = cached()[0].stat().st_size
    notes = local_cache() / "weights" / "notes"
    notes.touch()
    foreign = notes.with_name("0" * 64)
    foreign.write_text("another program's")
    notes.with_name(hashlib.sha256(b"no net").hexdigest()).write_bytes(b"FFBLno net")
    assert run_json("clean")["hosts"] == [
        {"name": "this machine", "files": 2, "bytes": size + 10, "error": None}
    ]
    assert set(notes.parent.iterdir()) == {notes, foreign}
    assert "removed 0 files" in run("clean").stdout
    fails("clean", *worker(), saying="only ssh:// hosts")


@pytest.fixture
def rig(tmp_path):
    need(sshd.is_available(), "openssh-server is not installed")
    with sshd.Rig(tmp_path / "rig") as made:
        yield made


@pytest.mark.threads
def test_an_ssh_host_keeps_weights_until_it_is_cleaned(nets, rig):
    host, gone = rig.add_host(), rig.add_host()
    gone.stop()
    root = host.home / ".cache" / "flipfarm"
    options = ["--worker", host.url(threads=1), *rig.options]
    size = play(nets(1), *options)
    wait_for(lambda: not host.processes(), "the worker to end")
    assert len(cached(root)) == 1
    assert play(nets(1), *options) == 0
    assert play(nets(1), "--worker", host.url(threads=1) + "&cache-mb=0", *rig.options) == size

    result = fails("clean", "--worker", gone.url(), *options, saying=gone.url(), code=1)
    assert "removed 2 files" in result.stdout
    assert not [path for path in root.rglob("*") if path.is_file()]
    assert play(nets(1), *options) == size
