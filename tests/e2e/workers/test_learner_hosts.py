"""Learners give one weight file wherever they run."""

import json
import shlex
import signal
from pathlib import Path

import pytest

from support import PROGRAM, fails, need, redis_server, run, run_json
from support.faults import WORKER, faulty, shell
from support.small_runs import LEARNERS, iterations_of, learners_of
from support.ssh_jobs import on

TRAIN = [*LEARNERS, "--iterations", 3]
STATIC = f"{shlex.quote(str(PROGRAM.with_name('flipfarm-worker')))} --stdio --threads"


@pytest.fixture
def expected(made_once):
    folder = made_once("learners-run", lambda path: run("train", path, *TRAIN))
    return run_json("status", folder)["weights_sha256"]


def train_on(*workers):
    weights = run_json("train", "run", *TRAIN, *workers)["weights_sha256"]
    assert sum(learners_of("run").values()) == 9
    return weights


@pytest.mark.threads
def test_programs(expected):
    assert train_on(*shell(WORKER), "--worker", f"exec:{WORKER}") == expected


def test_the_static_worker(expected):
    assert train_on("--worker", f"exec:{STATIC} 2") == expected


def test_ssh_hosts(expected, rig):
    second = rig.add_host().url(threads=1)
    assert train_on(*on(rig, rig.add_host()), "--worker", second) == expected


def test_a_pool(expected, start, new_folder, monkeypatch):
    need(redis_server.is_available(), "the package redis-server is not installed")
    monkeypatch.delenv("FLIPFARM_REDIS_PASSWORD", raising=False)
    with redis_server.Server(new_folder(), "") as redis:
        for name in "anna", "bert":
            start("worker", "--redis", redis.url(), "--threads", 1, "--name", name)
        assert train_on("--worker", redis.url()) == expected


@pytest.mark.slow
def test_vms_that_are_preempted(gce, start):
    url = f"gce://{gce.project}/{gce.zones[0]}?port={gce.ssh_port}&threads=1"
    vms = ["--worker", url, "--poll", "100ms", "--ssh-config", "/dev/null", "--vms", 2, "--spot"]
    train = [*LEARNERS, "--iterations", 20]
    program = start("train", "run", *train, *vms, "--json")
    program.wait_for(Path("run/nets/000001.safetensors").exists, "an iteration")
    program.process.send_signal(signal.SIGSTOP)
    gce.preempt()
    program.process.send_signal(signal.SIGCONT)
    program.finish()
    assert len(gce.history) > 2
    assert sum(learners_of("run").values()) == 3 * iterations_of("run") == 60
    local = run_json("train", "local", *train)
    assert json.loads(program.stdout)["weights_sha256"] == local["weights_sha256"]


@pytest.mark.no_sanitizer
@pytest.mark.parametrize("others", [[], ["--worker", "threads:1"]], ids=["alone", "with another"])
def test_a_worker_without_the_memory_says_so_once_and_plays_games_only(others):
    train = [*TRAIN, "--size", 6, "--batch", 16384]
    small = shell(f"ulimit -v 150000; exec {STATIC} 1")
    result = run("train", "run", *train, *small, *others, "--json")
    assert result.stderr.count("plays games only") == 1
    assert "MiB for a learner" in result.stderr
    assert small[1] not in learners_of("run")
    local = run_json("train", "local", *train)
    assert json.loads(result.stdout)["weights_sha256"] == local["weights_sha256"]


@pytest.mark.no_sanitizer
def test_results_of_an_unfinished_round_are_dropped_when_the_manager_learns_it():
    train = ["train", "run", *LEARNERS, "--size", 6, "--batch", 16384, "--iterations", 1]
    fails(*train, *faulty("second-diverges"), saying="differs from a replay", code=1)
    assert learners_of("run")
    run(*train, "--learners", 6, *shell(f"ulimit -v 150000; exec {STATIC} 1"))
    assert learners_of("run") == {}
