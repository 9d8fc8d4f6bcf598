"""A result that is too large for a message is recorded whole, over every transport."""

import hashlib
import random
import shlex
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE, PROGRAM, need, redis_server

TOOL = PROGRAM.parent / "tests" / "large_results"
TASKS = 3
SIZE = 2_500_003  # more than a worker sends without a receipt

pytestmark = pytest.mark.threads


@pytest.fixture(autouse=True)
def _has_tool():
    need(TOOL.exists(), "the build has no tests; use scripts/test")


def assert_recorded_whole(*transport):
    blob = random.Random(1).randbytes(SIZE)
    Path("blob").write_bytes(blob)
    command = [TOOL, "blob", str(TASKS), *transport]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    results = b"".join(blob[index:] + blob[:index] for index in range(TASKS))
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.strip() == hashlib.sha256(results).hexdigest()
    assert "lost" not in ended.stderr


def test_through_a_command():
    assert_recorded_whole("exec", shlex.join([str(TOOL), "--stdio"]))


def test_over_ssh(rig):
    address = rig.add_host().url().removeprefix("ssh://")
    assert_recorded_whole("ssh", address, rig.key, rig.known_hosts, rig.config)


def test_over_redis(tmp_path):
    need(redis_server.is_available(), "the package redis-server is not installed")
    with (
        redis_server.Server(tmp_path / "redis") as redis,
        subprocess.Popen([TOOL, "--redis", redis.url()]) as worker,
    ):
        try:
            assert_recorded_whole("redis", redis.url())
            assert worker.wait(PATIENCE) == 0
        finally:
            worker.kill()
        assert int(redis.info("stats")["total_net_input_bytes"]) > (1 + TASKS) * SIZE
