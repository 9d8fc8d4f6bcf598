#!/usr/bin/env python3
"""One pool worker against one local thread, then a crowd of workers. It starts its own Redis."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import PROGRAM, ROOT, flipfarm

BAR = 0.95
JOIN_SECONDS = 120


@contextlib.contextmanager
def workers(redis: Any, pool: str, count: int) -> Iterator[str]:
    """Gives the pool's URL once that many workers of one thread have connected."""
    url = redis.url(pool)
    with contextlib.ExitStack() as stack:
        for number in range(count):
            words = [str(PROGRAM), "worker", "--redis", url, "--threads=1", f"--name=w{number}"]
            process = stack.enter_context(subprocess.Popen(words, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        deadline = time.monotonic() + JOIN_SECONDS
        while int(redis.info("clients")["connected_clients"]) <= count:
            if time.monotonic() > deadline:
                raise SystemExit("the workers did not connect")
            time.sleep(0.01)
        yield url


def compare_with_thread(redis: Any, job: list[object], rounds: int) -> bool:
    shares = []
    for number in range(rounds):
        with workers(redis, f"round{number}", 1) as url:
            pooled = flipfarm(*job, "--worker", url)
        local = flipfarm(*job, "--worker", "threads:1")
        if pooled["digest"] != local["digest"]:
            raise SystemExit("the pool's games differ from the local ones")
        shares.append(local["seconds"] / pooled["seconds"])
    share, spread = statistics.median(shares), f"{min(shares):.0%} to {max(shares):.0%}"
    print(f"One pool worker: {share:.1%} of a local thread's rate ({spread}); the bar is {BAR:.0%}")
    return bool(share >= BAR)


def crowd(redis: Any, job: list[object], count: int) -> bool:
    with workers(redis, "crowd", count) as url:
        pooled = flipfarm(*job, "--worker", url)
    local = flipfarm(*job)
    games = [worker["games"] for worker in pooled["workers"]]
    once = sum(games) == local["games"] and pooled["digest"] == local["digest"]
    print(
        f"{count} workers, of which {sum(map(bool, games))} gave games: {sum(games)} recorded of "
        f"{local['games']}, {'each once, with' if once else 'WITHOUT'} the local digest\n"
        f"  {pooled['seconds']:.1f} s, against {local['seconds']:.1f} s on local threads; "
        f"the manager peaked at {pooled['peak_megabytes']:.0f} MB "
        f"and Redis at {int(redis.info('memory')['used_memory_peak']) / 2**20:.0f} MB"
    )
    return bool(once)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=12000, help="in each round of one worker")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=200, help="in the crowd")
    parser.add_argument("--crowd-games", type=int, default=10000)
    parser.add_argument("--run", type=Path, help="a trained run, instead of a new one")
    options = parser.parse_args()
    sys.path.append(str(ROOT / "tests" / "e2e"))
    server = importlib.import_module("support.redis_server").Server
    with tempfile.TemporaryDirectory() as folder, server(Path(folder, "redis")) as redis:
        os.environ["XDG_CACHE_HOME"] = folder
        os.environ.pop("FLIPFARM_REDIS_PASSWORD", None)
        run = options.run or Path(folder, "run")
        if not options.run:
            flipfarm("train", run, "--iterations", 3)
        job: list[object] = ["selfplay", f"{run},sims=32,exact=9", "--games"]
        fast = compare_with_thread(redis, [*job, options.games], options.rounds)
        once = crowd(redis, [*job, options.crowd_games], options.workers)
    sys.exit(0 if fast and once else 1)


if __name__ == "__main__":
    main()
