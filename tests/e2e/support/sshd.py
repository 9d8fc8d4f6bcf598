"""Real sshd processes, each a host with its own key and home. It needs no pytest.

with Rig(folder) as rig:
    host = rig.add_host()
    run("selfplay", "random", "--worker", host.url(threads=1), *rig.options)
"""

from __future__ import annotations

import contextlib
import os
import pwd
import shlex
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

SSHD = Path("/usr/sbin/sshd")
USER = pwd.getpwuid(os.getuid()).pw_name
START_SECONDS = 60
DEFAULT_PORT = 22


def is_available() -> bool:
    return SSHD.exists() and shutil.which("ssh-keygen") is not None


def make_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> str:
    """Writes a new private key to `path`, and returns the public one as "TYPE BASE64"."""
    path.unlink(missing_ok=True)
    options = ["-t", kind, *(["-b", "2048"] if kind == "rsa" else []), "-N", passphrase]
    subprocess.run(["ssh-keygen", "-q", *options, "-f", path], check=True)
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _process_files(name: str) -> Iterator[tuple[int, bytes]]:
    for path in Path("/proc").glob(f"[0-9]*/{name}"):
        with contextlib.suppress(OSError):
            yield int(path.parent.name), path.read_bytes()


def _family(pid: int) -> list[int]:
    parents = {p: int(stat.rpartition(b")")[2].split()[1]) for p, stat in _process_files("stat")}
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family


def _kill(pids: Sequence[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Host:
    """One sshd, not yet started. Its sessions have `home`, and `temporary` as TMPDIR.

    `authorized` has public keys, one a line. `prefix` goes before sshd's command, such as
    ["ip", "netns", "exec", NAME]. `login` is shell code that runs before each command, and `shell`
    runs the command. `settings` are more lines for sshd_config.
    """

    def __init__(
        self,
        folder: Path,
        authorized: str,
        *,
        address: str = "127.0.0.1",
        port: int = 0,
        prefix: Sequence[object] = (),
        login: str = "",
        shell: str = "/bin/sh",
        settings: Sequence[str] = (),
    ) -> None:
        self.folder = Path(folder).resolve()
        self.home, self.temporary = self.folder / "home", self.folder / "tmp"
        self.home.mkdir(parents=True, exist_ok=True)
        self.temporary.mkdir(exist_ok=True)
        self.address, self.port = address, port
        self.prefix, self.settings = [str(word) for word in prefix], list(settings)
        self.process: subprocess.Popen[bytes] | None = None
        self.authorize(authorized)
        self.set_login(login, shell)
        self.change_key()

    def authorize(self, public_keys: str) -> None:
        (self.folder / "authorized_keys").write_text(public_keys + "\n")

    def set_login(self, login: str = "", shell: str = "/bin/sh") -> None:
        (self.folder / "login").write_text(
            f'cd "$HOME"\n{login}\nexec {shlex.quote(shell)} -c "$SSH_ORIGINAL_COMMAND"\n'
        )

    def change_key(self, kind: str = "ed25519") -> None:
        """Sets `public_key`. Do this while the host is stopped."""
        self.public_key = make_key(self.folder / "host_key", kind)

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    @property
    def logins(self) -> int:
        return self.log.count("Accepted publickey")

    @property
    def endpoint(self) -> str:
        return (
            f"[{self.address}]:{self.port}"
            if ":" in self.address
            else (f"{self.address}:{self.port}")
        )

    @property
    def known_hosts_line(self) -> str:
        name = self.address if self.port == DEFAULT_PORT else f"[{self.address}]:{self.port}"
        return f"{name} {self.public_key}\n"

    def url(self, **query: object) -> str:
        pairs = "&".join(f"{key}={value}" for key, value in query.items())
        return f"ssh://{USER}@{self.endpoint}" + (f"?{pairs}" if pairs else "")

    def _configuration(self) -> str:
        environment = {"HOME": self.home, "TMPDIR": self.temporary, "RIG_HOST": self.folder}
        lines = [
            *self.settings,
            f"ListenAddress {self.endpoint}",
            f'HostKey "{self.folder}/host_key"',
            f'AuthorizedKeysFile "{self.folder}/authorized_keys"',
            f"ForceCommand exec /bin/sh {shlex.quote(str(self.folder / 'login'))}",
            "SetEnv " + " ".join(f'"{key}={value}"' for key, value in environment.items()),
            "KexAlgorithms -sntrup*",  # OpenSSH's first choice, and most of the cost of a login
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "PermitUserRC no",
            "StrictModes no",
            "UsePAM no",
            "PidFile none",
        ]
        return "\n".join(lines) + "\n"

    def _listen(self) -> bool:
        (self.folder / "sshd_config").write_text(self._configuration())
        command = [*self.prefix, str(SSHD), "-D", "-e", "-f", str(self.folder / "sshd_config")]
        with (self.folder / "log").open("a") as log:
            starts = self.log.count("Server listening")
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.log.count("Server listening") > starts:
                return True
            time.sleep(0.005)
        self.stop()
        return False

    def start(self) -> Host:
        """Returns once it listens. A restart keeps the port."""
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        chosen = self.port
        for _ in range(5):  # another program may take a free port first
            self.port = chosen or free_port()
            if self._listen():
                return self
        raise RuntimeError(f"sshd did not start:\n{self.log}")

    def processes(self) -> list[int]:
        """What logins to this host have started, even if their connection is gone."""
        mark = f"RIG_HOST={self.folder}".encode()
        return [pid for pid, text in _process_files("environ") if mark in text.split(b"\0")]

    def workers(self) -> list[int]:
        mine = self.processes()
        commands = ((pid, text.split(b"\0")) for pid, text in _process_files("cmdline"))
        return [pid for pid, words in commands if pid in mine and words[1:2] == [b"--stdio"]]

    def stop(self) -> None:
        """Kills sshd, its connections and all that they started."""
        if self.process:
            if self.process.poll() is None:
                self.process.send_signal(signal.SIGSTOP)  # so that it accepts no more
                _kill(_family(self.process.pid))
            self.process.wait()
        self.process = None
        _kill(self.processes())


class Rig:
    """Hosts that accept one key. `options` make flipfarm use that key and know those hosts."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.key, self.known_hosts = self.folder / "key", self.folder / "known_hosts"
        self.config = self.folder / "config"
        self.public_key = make_key(self.key)
        self.known_hosts.touch()
        self.config.touch()
        self.hosts: list[Host] = []
        self.options = [
            *("--ssh-key", str(self.key)),
            *("--known-hosts", str(self.known_hosts)),
            *("--ssh-config", str(self.config)),
        ]

    def add_host(self, *, known: bool = True, **options: Any) -> Host:
        """A started host. Options go to Host()."""
        host = Host(self.folder / f"host{len(self.hosts)}", self.public_key, **options)
        self.hosts.append(host.start())
        if known:
            with self.known_hosts.open("a") as file:
                file.write(host.known_hosts_line)
        return host

    def close(self) -> None:
        for host in self.hosts:
            host.stop()

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
