#!/usr/bin/env python3
"""One SSH worker against one local thread, directly and behind a delay. It starts its own sshd."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import queue
import socket
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness import ROOT, flipfarm


def take(source: socket.socket, line: queue.Queue[tuple[float, bytes]], delay: float) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            line.put((time.monotonic() + delay, data))
    line.put((0, b""))


def give(sink: socket.socket, line: queue.Queue[tuple[float, bytes]]) -> None:
    with contextlib.suppress(OSError):
        while (item := line.get())[1]:
            time.sleep(max(0, item[0] - time.monotonic()))
            sink.sendall(item[1])
        sink.shutdown(socket.SHUT_WR)


def forward(server: socket.socket, port: int, round_trip: float) -> None:
    """Passes connections on to `port`, with half of the round trip in each direction."""
    while True:
        near, far = server.accept()[0], socket.create_connection(("127.0.0.1", port))
        for source, sink in (near, far), (far, near):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            line: queue.Queue[tuple[float, bytes]] = queue.Queue()
            threading.Thread(target=take, args=(source, line, round_trip / 2), daemon=True).start()
            threading.Thread(target=give, args=(sink, line), daemon=True).start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000, help="in each measurement")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    sys.path.append(str(ROOT / "tests" / "e2e"))
    sshd = importlib.import_module("support.sshd")
    with tempfile.TemporaryDirectory() as folder, sshd.Rig(Path(folder, "rig")) as rig:
        run = Path(folder, "run")
        flipfarm("train", run, "--iterations", 3)
        host = rig.add_host()
        server = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=forward, args=(server, host.port, 0.05), daemon=True).start()
        delayed = f"ssh://127.0.0.1:{server.getsockname()[1]}?threads=1"

        def seconds(worker: str, games: int = options.games) -> float:
            job = ["selfplay", f"{run},sims=32,exact=9", "--games", games, "--worker", worker]
            return float(flipfarm(*job, *rig.options, "--trust-new-hosts")["seconds"])

        seconds(host.url(threads=1), 10)  # leaves the program and the weights on the host
        workers = [host.url(threads=1), "threads:1", delayed]
        rounds = [[seconds(worker) for worker in workers] for _ in range(options.rounds)]
    for name, column in ("SSH", 0), ("SSH with a 50 ms round trip", 2):
        shares = [times[1] / times[column] for times in rounds]
        spread = f"{min(shares):.0%} to {max(shares):.0%}"
        print(f"{name}: {statistics.median(shares):.1%} of a local thread's rate ({spread})")


if __name__ == "__main__":
    main()
