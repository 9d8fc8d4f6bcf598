"""A net travels as a difference from the last one, and whole if that fails."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import support
from support import PROGRAM, need, redis_server, run, run_json, sshd

TRAIN = ["--size", 4, "--games", 100, "--sims", 8, "--exact", 4, "--uses", 1, "--eval-every", 0]
WORKER = f"{shlex.quote(str(PROGRAM))} worker --stdio --threads 1 --cache-mb 0"
SPOILER = Path(support.__file__).with_name("chunk_spoiler.py")
ITERATIONS = 6


def sent(result):
    assert all(worker["failures"] == 0 for worker in result["workers"])
    return sum(worker["weight_bytes"] for worker in result["workers"])


class Nets:
    """A run that takes small steps from a trained net, so that its differences are small."""

    def __init__(self, folder):
        run("train", folder / "start", *TRAIN, "--games", 1000, "--iterations", 2)
        self.settings = [*TRAIN, "--from", folder / "start", "--learning-rate", 1e-4]
        self.settings += ["--iterations", ITERATIONS]
        self.run = folder / "run"
        self.sha256 = run_json("train", self.run, *self.settings)["weights_sha256"]
        job = ["selfplay", f"{self.run},sims=2", "--games", 2]
        self.whole_bytes = sent(run_json(*job, "--worker", f"exec:{WORKER}"))

    def train(self, *options):
        """Checks the weights, and gives the bytes sent, in whole nets, and the log."""
        ended = run("train", "far", *self.settings, *options, "--json")
        result = json.loads(ended.stdout)
        assert result["weights_sha256"] == self.sha256
        return sent(result) / self.whole_bytes, ended.stderr


@pytest.fixture(scope="module")
def nets(tmp_path_factory):
    return Nets(tmp_path_factory.mktemp("nets"))


@pytest.mark.threads
def test_an_ssh_host_gets_one_whole_net_and_then_differences(nets, tmp_path):
    need(sshd.is_available(), "openssh-server is not installed")
    with sshd.Rig(tmp_path / "rig") as rig:
        copies, _ = nets.train("--worker", rig.add_host().url(threads=1), *rig.options)
    assert 1 < copies < 1.9


@pytest.mark.parametrize("fault", ["corrupt", "missing-base", "wrong-base"])
def test_a_difference_that_fails_is_followed_by_the_whole_net(nets, fault):
    command = f"{shlex.join([sys.executable, str(SPOILER), fault])} | {WORKER}"
    copies, log = nets.train("--worker", f"exec:sh -c {shlex.quote(command)}")
    assert Path("spoiled").exists()
    assert 2 < copies < 2.9
    assert log.count("rejected a difference") == (fault != "missing-base")


@pytest.fixture
def redis(tmp_path):
    need(redis_server.is_available(), "the package redis-server is not installed")
    with redis_server.Server(tmp_path / "redis") as server:
        yield server


CUT = "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, 99), 'EX', 99)"

# The key that is spoiled, the command, and how many whole nets the worker then reads at least.
REDIS_FAULTS = {
    "none": ("difference", ["EXISTS", "KEY"], 1),
    "corrupt difference": ("difference", ["SETRANGE", "KEY", 80, "spoiled"], 2),
    "cut difference": ("difference", ["EVAL", CUT, 1, "KEY"], 2),
    "missing base": ("difference", ["SETRANGE", "KEY", 4, "another"], 2),
    "corrupt base": ("base", ["SETRANGE", "KEY", 80, "spoiled"], 1),
    "cut base": ("base", ["EVAL", CUT, 1, "KEY"], 1),
    "evicted base": ("base", ["DEL", "KEY"], 1),
}


@pytest.mark.parametrize("fault", REDIS_FAULTS)
def test_a_pool_worker_takes_the_difference_and_survives_a_spoiled_key(nets, redis, start, fault):
    duel = ["duel", f"{nets.run}@1,sims=2", f"{nets.run}@2,sims=2", "--games", 2]
    manager = start(*duel, "--worker", redis.url(), "--json")
    notices = "flipfarm:default:versions"
    manager.wait_for(lambda: redis.call("XLEN", notices) == 2, "both nets")
    [difference] = redis.call("KEYS", "*:difference:*")
    [base] = set(redis.call("KEYS", "*:weights:*")) - {difference.replace("difference", "weights")}
    whole = redis.call("STRLEN", base)
    assert redis.call("STRLEN", difference) < whole / 5

    redis.call("DEL", notices)  # or the worker would start with the second net
    name, command, copies = REDIS_FAULTS[fault]
    key = difference if name == "difference" else base
    redis.call(*[key if word == "KEY" else word for word in command])
    redis.call("CONFIG", "RESETSTAT")
    worker = start("worker", "--redis", redis.url(), "--threads", 1, "--cache-mb", 0)
    worker.finish()
    manager.finish()
    result = json.loads(manager.stdout)
    assert result["digest"] == run_json(*duel)["digest"]
    assert sent(result) == 0
    read = int(redis.info("stats")["total_net_output_bytes"]) / whole
    assert copies <= read
    assert read < 1.5 or fault != "none"
    assert not redis.call("KEYS", "*:weights:*") + redis.call("KEYS", "*:difference:*")


@pytest.mark.parametrize("cache_mb", [512, 0])
def test_a_net_that_returns_is_stored_again_only_if_a_worker_lacks_it(nets, redis, start, cache_mb):
    players = [f"{nets.run}@{number},sims=2" for number in range(ITERATIONS + 1)]
    tournament = ["tournament", *players, "--games", 40]
    worker = start("worker", "--redis", redis.url(), "--threads", 1, "--cache-mb", cache_mb)
    pooled = run_json(*tournament, "--worker", redis.url())
    worker.finish()
    digests = [[it["digest"] for it in one["matches"]] for one in (pooled, run_json(*tournament))]
    assert digests[0] == digests[1]
    stored = redis.call("XLEN", "flipfarm:default:versions")  # a notice for each time
    # A net may return before a slow disk has taken it.
    assert stored < 1.5 * len(players) if cache_mb else stored > len(players)
