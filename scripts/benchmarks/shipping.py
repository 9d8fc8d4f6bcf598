#!/usr/bin/env python3
"""The bytes of weights that one SSH worker is sent over a run. It starts its own sshd."""

from __future__ import annotations

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROGRAM, ROOT


def measure(program: Path, iterations: int, threads: int) -> int:
    """A default run on a host with an empty cache. It uploads the worker beside `program`."""
    sshd = importlib.import_module("support.sshd")
    with tempfile.TemporaryDirectory() as folder, sshd.Rig(Path(folder, "rig")) as rig:
        command = [program, "train", Path(folder, "run"), "--iterations", iterations, "--json"]
        command += ["--worker", rig.add_host().url(threads=threads), *rig.options]
        output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    result = json.loads(output)
    sent: int = sum(worker["weight_bytes"] for worker in result["workers"])
    print(f"{program}: {sent:,} bytes; final weights {result['weights_sha256'][:12]}", flush=True)
    return sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, nargs="?", help="an older flipfarm to compare with")
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument("--threads", type=int, default=2, help="of the worker")
    options = parser.parse_args()
    sys.path.append(str(ROOT / "tests" / "e2e"))
    sent = measure(PROGRAM, options.iterations, options.threads)
    if options.old:
        before = measure(options.old.resolve(), options.iterations, options.threads)
        print(f"{sent / before:.1%} of the older program's bytes")


if __name__ == "__main__":
    main()
