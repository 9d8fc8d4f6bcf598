"""Results, inputs and sums that are too large for a message arrive whole, over every transport."""

import functools
import hashlib
import random
import shlex
import struct
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE, PROGRAM, need, redis_server, sshd
from support import lan as lans

TOOL = PROGRAM.parent / "tests" / "large_results"
TASKS = 3
SIZE = 2_500_004  # more than either side sends without a receipt
BLOB = random.Random(1).randbytes(SIZE)
ROTATIONS = [BLOB[index:] + BLOB[:index] for index in range(TASKS)]

pytestmark = pytest.mark.threads
either_kind = pytest.mark.parametrize("is_summed", [False, True])


@pytest.fixture(autouse=True)
def _has_tool():
    need(TOOL.exists(), "the build has no tests; use scripts/test")


@functools.cache
def hash_of_total():
    words = struct.Struct(f"<{SIZE // 4}I")
    total = (sum(column) % 2**32 for column in zip(*map(words.unpack, ROTATIONS)))
    return hashlib.sha256(words.pack(*total)).hexdigest()


def assert_arrive_whole(is_summed, *transport, prefix=()):
    """Returns the number of sums in each job, and the log."""
    Path("blob").write_bytes(BLOB)
    command = [*prefix, TOOL, "blob", "+" * is_summed + str(TASKS), *transport]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ended.returncode == 0, ended.stderr
    assert "lost" not in ended.stderr
    if not is_summed:
        assert ended.stdout.strip() == hashlib.sha256(b"".join(ROTATIONS)).hexdigest()
        return [], ended.stderr
    counts, hashes = zip(*map(str.split, ended.stdout.splitlines()))
    assert set(hashes) == {hash_of_total()}
    return list(map(int, counts)), ended.stderr


def over_ssh(rig, *urls):
    addresses = [url.removeprefix("ssh://") for url in urls]
    return ["ssh", rig.key, rig.known_hosts, rig.config, *addresses]


@either_kind
def test_through_a_command(is_summed):
    assert_arrive_whole(is_summed, "exec", shlex.join([str(TOOL), "--stdio"]))


@either_kind
def test_over_ssh(rig, is_summed):
    assert_arrive_whole(is_summed, *over_ssh(rig, rig.add_host().url()))


@either_kind
def test_over_redis(tmp_path, is_summed):
    need(redis_server.is_available(), "the package redis-server is not installed")
    with (
        redis_server.Server(tmp_path / "redis") as redis,
        subprocess.Popen([TOOL, "--redis", redis.url()]) as worker,
    ):
        try:
            assert_arrive_whole(is_summed, "redis", redis.url())
            assert worker.wait(PATIENCE) == 0
        finally:
            worker.kill()
        assert int(redis.info("stats")["total_net_input_bytes"]) > (1 + TASKS) * SIZE


@pytest.mark.slow
def test_hosts_of_a_network_add_their_sums_where_the_manager_cannot_reach(tmp_path):
    need(sshd.is_available(), "openssh-server is not installed")
    need(lans.is_available(), "network namespaces need root, iproute2 and nftables")
    with sshd.Rig(tmp_path / "rig") as rig:
        lan = lans.Lan(rig)
        try:
            hosts = [lan.add_host() for _ in range(TASKS)]
            transport = over_ssh(rig, *lan.urls)
            counts, log = assert_arrive_whole(True, *transport, prefix=lan.manager.prefix)
            assert min(counts) < TASKS, log
            for host, machine in hosts:
                assert machine.listeners() == [host.endpoint]
        finally:
            lan.close()
