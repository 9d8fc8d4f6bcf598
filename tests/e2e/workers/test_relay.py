"""Real SSH hosts on one network pass weights to each other."""

import json
import shlex
import subprocess

import pytest

from support import PATIENCE, PROGRAM, command_line, need, run_json, sshd, wait_for
from support import lan as lans

pytestmark = pytest.mark.slow

TRAIN = ["--size", 6, "--games", 400, "--sims", 16, "--exact", 4, "--uses", 1, "--eval-every", 0]
WORKER = f"{shlex.quote(str(PROGRAM))} worker --stdio --threads 1"


@pytest.fixture
def lan(tmp_path):
    need(sshd.is_available(), "openssh-server is not installed")
    need(lans.is_available(), "network namespaces need root, iproute2 and nftables")
    with sshd.Rig(tmp_path / "rig") as rig:
        made = lans.Lan(rig)
        yield made
        made.close()


def train_on(lan, iterations, *options):
    """The result and the log of a run that must give the weights of a local one."""
    settings = [*TRAIN, "--iterations", iterations]
    workers = [word for url in lan.urls for word in ("--worker", url)]
    command = command_line(
        "train", "far", *settings, *workers, *lan.rig.options, *options, "--json"
    )
    ended = subprocess.run(
        [*lan.manager.prefix, *command],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert ended.returncode == 0, ended.stderr
    result = json.loads(ended.stdout)
    assert result["weights_sha256"] == run_json("train", "near", *settings)["weights_sha256"]
    return result, ended.stderr


def sent(result):
    return sum(worker["weight_bytes"] for worker in result["workers"])


def caches(lan):
    return [
        {file.name: file.stat().st_size for file in host.home.glob(".cache/flipfarm/weights/*")}
        for host in lan.rig.hosts
    ]


def assert_nothing_is_left(lan):
    for host, namespace in zip(lan.rig.hosts, lan.namespaces):
        assert namespace.listeners() == [host.endpoint]
        wait_for(lambda host=host: not host.processes(), "the worker to end")


def test_the_manager_sends_about_one_copy_to_eight_hosts(lan):
    for _ in range(8):
        lan.add_host()
    matches = ["--eval-every", 1, "--eval-games", 400]  # only nets that play these are cached
    result, log = train_on(lan, 6, *matches)
    assert_nothing_is_left(lan)
    files = {name: size for cache in caches(lan) for name, size in cache.items()}
    assert len(files) >= 5
    assert all(caches(lan)), log
    assert all(worker["games"] > 0 for worker in result["workers"])
    settings = [*TRAIN, *matches, "--iterations", 6, "--worker", f"exec:{WORKER}"]
    assert sent(result) <= 1.5 * sent(run_json("train", "alone", *settings))


def test_a_firewall_between_the_hosts_costs_only_the_relay(lan):
    for _ in range(2):
        lan.add_host()
    lan.block_internal_traffic()
    result, log = train_on(lan, 6, "--lease", "6s")
    assert "no answer for 1 seconds; sending weights" in log
    assert all(worker["name"] in log for worker in result["workers"])
    assert_nothing_is_left(lan)
