"""What runs inside a VM: an sshd with its own home, host key and accounts."""

import contextlib
import os
import pwd
import subprocess
from pathlib import Path

from support.sshd import Host

# It gives one process its own passwd file, so a VM can have accounts that this machine lacks.
NSS_WRAPPER = next(Path("/usr/lib").glob("*/libnss_wrapper.so"), None)


class Guest(Host):
    def __init__(self, folder, ssh_keys):
        """`ssh_keys` is the metadata value: lines of USER:KEY."""
        prefix = ["env", f"LD_PRELOAD={NSS_WRAPPER}", f"NSS_WRAPPER_PASSWD={folder}/passwd"]
        super().__init__(folder, "", prefix=[*prefix, "NSS_WRAPPER_GROUP=/etc/group"])
        self.admit(ssh_keys)

    def admit(self, ssh_keys):
        folder, accounts = self.folder, {}
        for line in ssh_keys.splitlines():
            user, _, key = line.partition(":")
            accounts.setdefault(user, []).append(key + "\n")
        for user, keys in accounts.items():
            (folder / f"{user}.keys").write_text("".join(keys))
        lines = [f"{user}:*:{os.getuid()}:{os.getgid()}::{self.home}:/bin/sh" for user in accounts]
        lines += [":".join(map(str, entry)) for entry in pwd.getpwall()]
        (folder / "passwd").write_text("\n".join(lines) + "\n")

    def boot(self, addresses, port, startup_script=""):
        self.address, self.port = addresses[0], port
        self.settings = [f'AuthorizedKeysFile "{self.folder}/%u.keys"']
        self.settings += [f"ListenAddress {address}:{port}" for address in addresses[1:]]
        self.start()
        if startup_script:
            (self.folder / "startup").write_text(startup_script)
            subprocess.run([*self.prefix, "sh", self.folder / "startup"], check=True, cwd=self.home)

    def processes(self):
        """Also what the startup script began, which has none of a login's environment."""
        found = set(super().processes())
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with contextlib.suppress(OSError):
                if link.readlink().is_relative_to(self.home):
                    found.add(int(link.parent.name))
        return sorted(found)
