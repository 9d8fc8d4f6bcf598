"""A real redis-server on a free loopback port, which keeps nothing on disk. It needs no pytest.

with Server(folder) as server:
    start("worker", "--redis", server.url())
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from support.sshd import START_SECONDS, free_port

# Debian 11's packages of Redis 6.0, as .ci/run unpacks them.
OLD = Path(__file__).resolve().parents[3] / "build-redis-6.0"


class RefusedError(Exception):
    """An error reply."""


def is_available() -> bool:
    return shutil.which("redis-server") is not None


def old_prefix() -> list[str]:
    """The `prefix` that makes a Server Redis 6.0; empty if that is not there."""
    if not (OLD / "installed").exists():
        return []
    libraries = os.pathsep.join(map(str, OLD.glob("usr/lib/*-linux-gnu")))
    return ["env", f"PATH={OLD}/usr/bin", f"LD_LIBRARY_PATH={libraries}"]


def _encode(*words: object) -> bytes:
    parts = [str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(p), p) for p in parts)


def _read_reply(stream: BinaryIO) -> Any:
    line = stream.readline()
    kind, text = line[:1], line[1:].strip().decode()
    if not kind:
        raise ConnectionResetError
    if kind == b"-":
        raise RefusedError(text)
    if kind == b"+":
        return text
    number = int(text)
    if kind == b":":
        return number
    if number < 0:
        return None
    if kind == b"$":
        return stream.read(number + 2)[:-2].decode(errors="replace")
    return [_read_reply(stream) for _ in range(number)]


class Server:
    """Running from its creation. After stop(), start() brings it back empty on the same port.

    `prefix` goes before the server's command, as for sshd.Host, and `options` after it.
    """

    def __init__(
        self,
        folder: Path,
        password: str = "",
        address: str = "127.0.0.1",
        prefix: Sequence[str] = (),
        options: Sequence[str] = (),
    ) -> None:
        self.folder, self.password = Path(folder).resolve(), password
        self.address, self._prefix, self._options = address, prefix, options
        self.folder.mkdir(parents=True, exist_ok=True)
        self._log = self.folder / "log"
        # Another process may take the port between the choice and the start.
        for _ in range(5):
            self.port = free_port()
            if self._try_start():
                return
        raise self._failure()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _failure(self) -> RuntimeError:
        return RuntimeError(f"redis-server did not start:\n{self._log.read_text()}")

    def _try_start(self) -> bool:
        self._log.write_text("")
        words = [*self._prefix, "redis-server", "--bind", self.address, "--port", str(self.port)]
        words += ["--save", "", "--logfile", str(self._log), "--requirepass", self.password]
        words += self._options
        self.process = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            # An answer from the port could be another's; the log is ours.
            if "Ready to accept connections" in self._log.read_text():
                return True
            time.sleep(0.005)
        self.stop()
        return False

    def start(self) -> None:
        if not self._try_start():
            raise self._failure()

    def stop(self) -> None:
        """As in a crash."""
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """The kernel still takes connections and bytes for it, but nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def url(self, pool: str = "", password: str = "", user: str = "") -> str:
        login = f"{user}:{password}@" if user or password else ""
        return f"redis://{login}{self.address}:{self.port}" + (f"?pool={pool}" if pool else "")

    def call(self, *words: object) -> Any:
        """One command's reply, with strings as text."""
        address = (self.address, self.port)
        with socket.create_connection(address, START_SECONDS) as link, link.makefile("rb") as lines:
            if self.password:
                link.sendall(_encode("AUTH", self.password))
                _read_reply(lines)
            link.sendall(_encode(*words))
            return _read_reply(lines)

    def info(self, section: str) -> dict[str, str]:
        lines = self.call("INFO", section).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def key_bytes(self) -> dict[str, int]:
        """The memory of each key."""
        keys = self.call("KEYS", "*")
        return {key: self.call("MEMORY", "USAGE", key, "SAMPLES", 0) or 0 for key in keys}
