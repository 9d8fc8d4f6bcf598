"""SSH hosts in network namespaces, on a bridge that only they and the manager's namespace share.

Nothing is added to the machine's own network, and each namespace ends with its last process.
"""

import shutil
import subprocess


def is_available():
    tools = all(shutil.which(tool) for tool in ("ip", "ss", "nft", "unshare", "nsenter"))
    probe = ["unshare", "--net", "ip", "link", "add", "probe", "type", "bridge"]
    return tools and subprocess.run(probe, check=False, capture_output=True).returncode == 0


class Namespace:
    """It lasts until close(), or until this process ends."""

    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), "cannot make a network namespace"
        self.pid = self._holder.pid
        self.prefix = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def run(self, *command, text=None):
        return subprocess.run(
            [*self.prefix, *command], input=text, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def ip(self, *lines):
        self.run("ip", "-batch", "-", text="\n".join(lines) + "\n")

    def listeners(self):
        return [line.split()[4] for line in self.run("ss", "-Hlntu").splitlines()]

    def cut(self):
        """Drops every packet to and from its own addresses, and tells neither side."""
        rules = """table ip cut {
            chain in { type filter hook input priority 0; policy drop; }
            chain out { type filter hook postrouting priority 0; policy drop; }
        }\n"""
        self.run("nft", "-f", "-", text=rules)

    def mend(self):
        self.run("nft", "delete", "table", "ip", "cut")

    def close(self):
        self._holder.kill()
        self._holder.communicate()


class Lan:
    """Host N has sshd on 192.0.2.N, and the internal address 198.51.100.N.

    The manager, when started with `manager.prefix`, has no route to the internal addresses.
    """

    def __init__(self, rig):
        self.rig, self.manager = rig, Namespace()
        self.namespaces, self.urls = [], []
        self.manager.ip(
            "link add lan type bridge", "addr add 192.0.2.254/24 dev lan", "link set lan up"
        )

    def add_machine(self):
        """A namespace on the bridge, with its `address` and `internal` address."""
        namespace = Namespace()
        self.namespaces.append(namespace)
        number = len(self.namespaces)
        self.manager.ip(
            f"link add port{number} type veth peer name eth0 netns {namespace.pid}",
            f"link set port{number} master lan up",
        )
        namespace.address, namespace.internal = f"192.0.2.{number}", f"198.51.100.{number}"
        namespace.ip(
            f"addr add {namespace.address}/24 dev eth0",
            f"addr add {namespace.internal}/24 dev eth0",
            "link set eth0 up",
        )
        return namespace

    def add_host(self):
        machine = self.add_machine()
        host = self.rig.add_host(address=machine.address, port=2222, prefix=machine.prefix)
        self.urls.append(host.url(threads=1, network="lan", address=machine.internal))
        return host, machine

    def block_internal_traffic(self):
        rules = """table ip firewall { chain input {
            type filter hook input priority 0; ip saddr 198.51.100.0/24 drop; }; }\n"""
        for namespace in self.namespaces:
            namespace.run("nft", "-f", "-", text=rules)

    def close(self):
        for namespace in (*self.namespaces, self.manager):
            namespace.close()
