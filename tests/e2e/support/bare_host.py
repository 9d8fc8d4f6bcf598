"""A container that boots like a machine: Debian with sshd, an account, and nothing of flipfarm."""

import contextlib
import hashlib
import socket

from support import images, wait_for
from support.sshd import free_port

# Under systemd, a logout kills all that the login began.
RECIPE = """
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends install \\
    openssh-server cron systemd dbus libpam-systemd && useradd --create-home -p '*' player && \\
    echo KillUserProcesses=yes >>/etc/systemd/logind.conf && \\
    echo LANG=C.UTF-8 >/etc/default/locale
"""
# Where the user may not allow lingering, cron is the choice. Here an administrator has allowed it.
SYSTEMD = """
mkdir -p /var/lib/systemd/linger && touch /var/lib/systemd/linger/player
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    mount -o remount,rw /sys/fs/cgroup
else
    mount -t tmpfs tmpfs /sys/fs/cgroup && mkdir /sys/fs/cgroup/systemd
    mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
fi
exec /lib/systemd/systemd
"""
CRON = "mkdir -p /run/sshd; cron; exec /usr/sbin/sshd -D"


def make_image():
    name = f"flipfarm-test-host:{hashlib.sha256(RECIPE.encode()).hexdigest()[:12]}"
    base = images.make_base()
    with images.one_maker_at_a_time():
        if not images.exists(name):
            recipe = f"FROM {base}\n{RECIPE}".encode()
            images.docker("build", "--network=host", "-t", name, "-", input=recipe)
    return name


class Machine:
    def __init__(self, container, port):
        self.container, self.port = container, port
        self.endpoint = f"127.0.0.1:{port}"

    def run(self, script):
        return images.docker("exec", self.container, "sh", "-ec", script)

    def await_boot(self):
        def greets():
            with (
                contextlib.suppress(OSError),
                socket.create_connection(("127.0.0.1", self.port)) as it,
            ):
                return it.recv(4) == b"SSH-"
            return False

        wait_for(greets, "sshd")
        wait_for(lambda: self.run("test -e /run/nologin || echo open"), "the end of the boot")

    def reboot(self):
        """As after a power cut."""
        images.docker("restart", "--time=0", self.container)
        self.await_boot()


@contextlib.contextmanager
def bare_host(init, rig):
    """`init` is "systemd" or "cron". The rig's key logs in as `player`."""
    port = free_port()
    options = ["--tmpfs=/run", f"--publish=127.0.0.1:{port}:22", "--env=container=docker"]
    if init == "systemd":
        options += [
            "--cap-add=SYS_ADMIN",
            "--cgroupns=private",
            "--security-opt=apparmor=unconfined",
        ]
    script = SYSTEMD if init == "systemd" else CRON
    name = images.docker("run", "--detach", *options, make_image(), "sh", "-c", script).strip()
    try:
        machine = Machine(name, port)
        machine.await_boot()
        keys = ".ssh/authorized_keys"
        machine.run(f"cd ~player; mkdir .ssh; echo {rig.public_key} >{keys}; chown -R player .ssh")
        key = machine.run("cut -d' ' -f1,2 /etc/ssh/ssh_host_ed25519_key.pub")
        with rig.known_hosts.open("a") as file:
            file.write(f"[127.0.0.1]:{port} {key}")
        yield machine
    finally:
        images.docker("rm", "--force", name)
