"""Trains on threads, SSH hosts and a Redis pool while parts are killed, stopped and cut off.

It then repeats the run undisturbed, and fails unless every iteration has the same weights.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from parts import Program, Shard, SshHost
from support import lan, run_json, sshd, wait_for
from usage import Usage, leaks

# A small window is full early on, after which the manager's memory has no reason to grow.
SETTINGS = ["--lag", 1, "--window", 200000, "--uses", 0.5, "--promotion-games", 20]
SETTINGS += ["--promotion-threshold", 0.4, "--eval-every", 5, "--eval-games", 20, "--keep", 2]
LEASE_SECONDS = 4
FAULT_SECONDS = 0.2, 2 * LEASE_SECONDS  # so that some outlast a lease, and some do not
DEADLY = {"kill", "terminate", "reboot"}
# A leak shows only in a long life. These are spared from deadly faults, between these shares of
# the time, and are still stopped and cut off.
SPARED = {"manager": (0.3, 0.7), "pool-1": (0, 1), "redis-1": (0.2, 0.8)}
# An SSH worker ends with its connection, so it lives long only while both ends have no fault.
LEFT_ALONE = {"manager": (0.4, 0.6), "ssh-1": (0.4, 0.6)}

Fault = collections.namedtuple("Fault", "start end part kind")


def within(spans, part, share):
    low, high = spans.get(part.name, (0, 0))
    return low <= share < high


def draw_faults(parts, arguments):
    """A part has one fault at a time, but those of different parts overlap."""
    chance, seconds = random.Random(arguments.seed), 60 * arguments.minutes
    free_from, faults = dict.fromkeys(parts, 0), []
    for start in sorted(chance.uniform(0, seconds) for _ in range(arguments.faults)):
        exposed = [part for part in parts if not within(LEFT_ALONE, part, start / seconds)]
        part = chance.choice([part for part in exposed if free_from[part] <= start] or exposed)
        begin = max(start, free_from[part])
        spared = within(SPARED, part, begin / seconds)
        kinds = [kind for kind in part.faults if not (spared and kind in DEADLY)]
        free_from[part] = begin + chance.uniform(*FAULT_SECONDS)
        faults.append(Fault(begin, free_from[part], part, chance.choice(kinds)))
    return sorted(faults, key=lambda fault: fault.start)


def build_farm(stack, settings):
    """The manager comes first."""
    rig = stack.enter_context(sshd.Rig("hosts"))
    network = stack.enter_context(contextlib.closing(lan.Lan(rig)))

    def keep(part):
        return stack.enter_context(contextlib.closing(part))

    hosts = [keep(SshHost(f"ssh-{n}", network)) for n in (1, 2)]
    shards = [keep(Shard(f"redis-{n}", network.add_machine())) for n in (1, 2)]
    urls = [shard.server.url() for shard in shards]
    join = ["worker", "--threads=1", *(f"--redis={url}" for url in urls)]
    pool = [
        keep(Program(name, network.add_machine(), [*join, "--name", name]))
        for name in ("pool-1", "pool-2")
    ]
    workers = [f"--worker={name}" for name in ("threads:1", *network.urls, *urls)]
    train = ["train", "run", *settings, "--iterations", 10**9, "--lease", f"{LEASE_SECONDS}s"]
    manager = keep(Program("manager", network.manager, [*train, *workers, *rig.options]))
    return [manager, *hosts, *shards, *pool]


def disturb(parts, faults, seconds):
    """Returns the usage, and how many faults of each kind hit something."""
    usage, counts, cures = Usage(), collections.Counter(), {}
    began, sampled = time.monotonic(), 0
    while (now := time.monotonic() - began) < seconds or faults or cures:
        for fault in [fault for fault in cures if fault.end <= now]:
            cures.pop(fault)()
        while faults and faults[0].start <= now:
            fault = faults.pop(0)
            # An SSH host has no worker while the manager is away.
            hits = fault.kind in ("partition", "reboot") or bool(fault.part.pids())
            counts[f"{fault.part.name.split('-')[0]} {fault.kind}"] += hits
            print(f"{now:7.1f}s {fault.kind} {fault.part.name}", file=sys.stderr, flush=True)
            for earlier in [earlier for earlier in cures if earlier.part is fault.part]:
                cures.pop(earlier)()
            cures[fault] = getattr(fault.part, fault.kind)()
        for part in parts:
            part.check()
        if now - sampled >= 1:
            sampled = now
            for part in parts:
                for pid in part.pids():
                    usage.sample(now, part.name, pid)
        time.sleep(0.05)
    return usage, counts


def wait_until_all_play(manager):
    """After the last fault, the five workers must all come back and finish more games."""

    def games():
        manager.check()
        workers = run_json("status", "run")["workers"]
        return {w["name"]: w["games"] for w in workers if w["state"] == "ready" and w["threads"]}

    fewest = {}

    def all_gained():
        time.sleep(0.5)
        now = games()
        fewest.update({name: min(count, fewest.get(name, count)) for name, count in now.items()})
        return sum(count > fewest[name] for name, count in now.items()) == 5

    wait_for(lambda: Path("run/metrics.jsonl").exists(), "the run to begin")
    wait_for(all_gained, "every worker to play again")


def history(folder):
    with contextlib.closing(sqlite3.connect(f"{folder}/ledger.sqlite")) as ledger:
        iterations = "SELECT number, best, games, positions, weights FROM iterations"
        return [ledger.execute(sql).fetchall() for sql in (iterations, "SELECT * FROM evaluations")]


def metric_lines(folder):
    lines = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    return [(line["event"], line["iteration"], line.get("opponent")) for line in lines]


def soak(arguments):
    settings = [*SETTINGS, "--size", arguments.size, "--games", arguments.games]
    settings += ["--seed", arguments.seed, "--learners", arguments.learners]
    with contextlib.ExitStack() as stack:
        parts = build_farm(stack, settings)
        manager, hosts = parts[0], parts[1:3]
        usage, counts = disturb(parts, draw_faults(parts, arguments), 60 * arguments.minutes)
        wait_until_all_play(manager)

        # The run ends on the whole farm, at a limit that the other run can be given too.
        restart = manager.terminate()
        total = run_json("status", "run")["iterations"] + 2
        manager.arguments += ["--iterations", total]
        restart()
        assert manager.process.wait() == 0, "the manager failed; see manager.log"
        manager.process = None
        wait_for(lambda: not any(host.pids() for host in hosts), "the hosts' workers to end")

    print(f"repeating {total} iterations undisturbed", file=sys.stderr, flush=True)
    calm = run_json("train", "undisturbed", *settings, "--iterations", total, timeout=None)
    status, lives = run_json("status", "run"), usage.longest_lives()
    problems = leaks(lives) + [f"{path} was left" for path in Path("run").rglob("*.partial")]
    if history("run") != history("undisturbed"):
        problems.append("the weights or evaluations differ from those of the undisturbed run")
    if metric_lines("run") != metric_lines("undisturbed"):
        problems.append("the metrics have gaps or repeats")
    return {
        "faults": sum(counts.values()),
        "by_kind": dict(sorted(counts.items())),
        "iterations": status["iterations"],
        "games": status["games"],
        "weights_sha256": status["weights_sha256"],
        "undisturbed_sha256": calm["weights_sha256"],
        "longest_lives": lives,
        "problems": problems,
    }


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1, help="of the faults, and of the run")
    parser.add_argument("--size", type=int, default=8)
    parser.add_argument("--games", type=int, default=2000, help="in each iteration")
    parser.add_argument("--learners", type=int, default=4, help="with 1, the manager trains")
    parser.add_argument("--folder", type=Path, help="a new folder for the runs and logs")
    arguments = parser.parse_args()
    if not lan.is_available():
        parser.error("partitions need network namespaces, ip and nft: run it as root")
    if arguments.folder and arguments.folder.exists():
        parser.error(f"{arguments.folder} exists; name a new folder")
    folder = arguments.folder or Path(tempfile.mkdtemp(prefix="flipfarm-soak-"))
    folder.mkdir(parents=True, exist_ok=True)
    print(f"the runs and logs are in {folder}", file=sys.stderr)
    os.chdir(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the farm is taken down
    result = soak(arguments)
    print(json.dumps(result, indent=1))
    return 1 if result["problems"] else 0


if __name__ == "__main__":
    sys.exit(main())
