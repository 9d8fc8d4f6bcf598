"""Containers that stand in for slow machines with sshd, on Docker's default network."""

from __future__ import annotations

import contextlib
import importlib
import os
import subprocess
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAM, ROOT, THROTTLE

CGROUPS = Path("/sys/fs/cgroup")
RECIPE = """FROM {}
USER root
RUN apt-get update && apt-get install -y --no-install-recommends openssh-server \\
    && mkdir -p /run/sshd
"""
SSHD = "/usr/sbin/sshd -h /keys/host -o AuthorizedKeysFile=/keys/user.pub -o StrictModes=no"


def make_image() -> str:
    """The tests' runtime image with sshd, which later runs reuse. Its base needs root."""
    sys.path.append(str(ROOT / "tests" / "e2e"))
    images = importlib.import_module("support.images")
    runtime: str = images.make_runtime()
    name = runtime.replace("test-runtime", "benchmark-sshd")
    with images.one_maker_at_a_time():
        if not images.exists(name):
            recipe = RECIPE.format(runtime).encode()
            images.docker("build", "--network=host", "-t", name, "-", input=recipe)
    return name


def make_keys(folder: Path) -> None:
    for name in "host", "user":
        subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / name], check=True)
    (folder / "known_hosts").write_text(f"* {(folder / 'host.pub').read_text()}")


def pairs(path: Path) -> dict[str, int]:
    return {key: int(value) for key, value in map(str.split, path.read_text().splitlines())}


def host_cpu_seconds() -> float:
    """Of this whole computer."""
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


@dataclass
class Machine:
    name: str
    pid: int
    address: str

    def cgroup(self, controller: str) -> tuple[Path, bool]:
        """Its folder, and whether that is of version 1."""
        lines = Path(f"/proc/{self.pid}/cgroup").read_text().splitlines()
        paths = {it: line.split(":")[2] for line in lines for it in line.split(":")[1].split(",")}
        if controller in paths:
            return CGROUPS / controller / paths[controller][1:], True
        return CGROUPS / paths[""][1:], False

    def cpu_seconds(self) -> float:
        folder, is_old = self.cgroup("cpuacct")
        if is_old:
            return int((folder / "cpuacct.usage").read_text()) / 1e9
        return pairs(folder / "cpu.stat")["usage_usec"] / 1e6

    def megabytes(self) -> float:
        """Without cached files."""
        folder, is_old = self.cgroup("memory")
        return pairs(folder / "memory.stat")["rss" if is_old else "anon"] / 2**20

    def traffic(self) -> tuple[int, int]:
        """The bytes received and sent, with the headers of SSH and TCP/IP."""
        numbers = Path(f"/proc/{self.pid}/net/dev").read_text().split("eth0:")[1].split()
        return int(numbers[0]), int(numbers[8])


@contextlib.contextmanager
def started(image: str, keys: Path, folder: Path | None = None) -> Iterator[Machine]:
    """A host with sshd, or with a folder a manager, which sees that and the program at their paths.

    It lasts until its standard input closes, so it goes even if this script is killed. A host's
    cache is in memory, since a shared disk or Docker's file system would work outside its quota.
    """
    name = f"flipfarm-benchmark-{uuid.uuid4()}"
    mounts = [f"{keys}:/keys:ro"]
    if folder:
        programs = PROGRAM, PROGRAM.with_name("flipfarm-worker")
        mounts += [f"{folder}:{folder}", *(f"{it}:{it}:ro" for it in programs)]
    words = ["docker", "run", "-i", "--rm", "--name", name, *THROTTLE, "--entrypoint=sh"]
    words += ["--tmpfs=/root:exec", *(f"--volume={it}" for it in mounts), image]
    words += ["-c", f"{'true' if folder else SSHD} && echo ready && exec cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, start_new_session=True) as container:
        if not (container.stdout and container.stdout.readline()):
            raise SystemExit("a container did not start")
        form = "{{.State.Pid}} {{.NetworkSettings.Networks.bridge.IPAddress}}"
        pid, address = subprocess.check_output(["docker", "inspect", "-f", form, name]).split()
        yield Machine(name, int(pid), address.decode())
