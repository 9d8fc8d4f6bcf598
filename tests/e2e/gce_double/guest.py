"""What runs inside a VM: an sshd with its own home, host key and accounts."""

import contextlib
import os
import pwd
import signal
import socket
import subprocess
import time
from pathlib import Path

SSHD = Path("/usr/sbin/sshd")
# It gives one process its own passwd file, so a VM can have accounts that this machine lacks.
NSS_WRAPPER = next(Path("/usr/lib").glob("*/libnss_wrapper.so"), None)


def make_key(path):
    """Gives the public key's type and its Base64."""
    for old in (path, path.with_suffix(".pub")):
        old.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().split()[:2]


def _family(pid):
    children = Path(f"/proc/{pid}/task").glob("*/children")
    with contextlib.suppress(OSError):
        found = [int(child) for file in children for child in file.read_text().split()]
        return [pid, *(member for child in found for member in _family(child))]
    return [pid]


class Guest:
    def __init__(self, folder, ssh_keys):
        """`ssh_keys` is the metadata value: lines of USER:KEY."""
        self.folder, self.home, self._process = folder, folder / "home", None
        self.home.mkdir(parents=True)
        self.host_key = self.change_key()
        accounts = {}
        for line in ssh_keys.splitlines():
            user, _, key = line.partition(":")
            accounts.setdefault(user, []).append(key + "\n")
        for user, keys in accounts.items():
            (folder / f"{user}.keys").write_text("".join(keys))
        ids = f"{os.getuid()}:{os.getgid()}"
        lines = [f"{user}:*:{ids}::{self.home}:/bin/sh" for user in accounts]
        lines += [":".join(map(str, entry)) for entry in pwd.getpwall()]
        (folder / "passwd").write_text("\n".join(lines) + "\n")

    def change_key(self):
        """It takes effect at the next boot."""
        return make_key(self.folder / "host_key")

    def boot(self, addresses, port):
        settings = [f"ListenAddress {address}:{port}" for address in addresses] + [
            f"HostKey {self.folder}/host_key",
            f"AuthorizedKeysFile {self.folder}/%u.keys",
            "StrictModes no",
            "UsePAM no",
            "PasswordAuthentication no",
            "PidFile none",
        ]
        (self.folder / "sshd_config").write_text("\n".join(settings) + "\n")
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        environment = {
            "LD_PRELOAD": str(NSS_WRAPPER),
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": "/etc/group",
        }
        with (self.folder / "log").open("a") as log:
            command = [SSHD, "-D", "-e", "-f", self.folder / "sshd_config"]
            self._process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        while True:
            assert self._process.poll() is None, (self.folder / "log").read_text()
            with contextlib.suppress(OSError), socket.create_connection((addresses[0], port)):
                return
            time.sleep(0.01)

    def power_off(self):
        if self._process:
            for pid in _family(self._process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self._process.wait()
            self._process = None
