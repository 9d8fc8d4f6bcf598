"""The parts of the soak's farm, each on a machine of its own, and the faults that each can have.

A fault is a method that does the harm and returns the function that ends it.
"""

import contextlib
import os
import signal
import subprocess

from support import PATIENCE, command_line, redis_server

PASSWORD = "soak"


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Part:
    """A subclass has `pids()`, its running processes, and may add to `faults`."""

    faults = ("stop", "partition")

    def __init__(self, name, machine):
        self.name, self.machine = name, machine

    def stop(self):
        pids = self.pids()
        send(pids, signal.SIGSTOP)
        return lambda: send(pids, signal.SIGCONT)

    def partition(self):
        self.machine.cut()
        return self.machine.mend

    def check(self):
        """Fails if the part has ended by itself."""

    def close(self):
        send(self.pids(), signal.SIGKILL)


class Program(Part):
    """flipfarm: the manager, or a worker of the pool. What it prints goes to NAME.log."""

    faults = (*Part.faults, "kill", "terminate")

    def __init__(self, name, machine, arguments):
        super().__init__(name, machine)
        self.arguments = arguments
        self.start()

    def start(self):
        environment = {
            **os.environ,
            "FLIPFARM_REDIS_PASSWORD": PASSWORD,
            "XDG_CACHE_HOME": os.path.abspath(f"{self.name}.cache"),
        }
        with open(f"{self.name}.log", "a") as log:
            self.process = subprocess.Popen(
                self.machine.prefix + command_line(*self.arguments),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def pids(self):
        return [self.process.pid] if self.process else []

    def end(self, number, codes):
        """Returns at once. The function that it gives waits for the end, and starts again."""
        process, self.process = self.process, None
        process.send_signal(number)

        def restart():
            code = process.wait(PATIENCE)
            assert code in codes, f"{self.name} gave {code} after signal {number}"
            self.start()

        return restart

    def kill(self):
        return self.end(signal.SIGKILL, [-signal.SIGKILL])

    def terminate(self):
        # Just after its start, the program has no handler yet.
        return self.end(signal.SIGTERM, [130, -signal.SIGTERM])

    def check(self):
        code = self.process.poll() if self.process else None
        assert code is None, f"{self.name} ended by itself with {code}; see {self.name}.log"


class SshHost(Part):
    faults = (*Part.faults, "kill", "reboot")

    def __init__(self, name, lan):
        self.host, machine = lan.add_host()
        super().__init__(name, machine)

    def pids(self):
        return self.host.workers()

    def kill(self):
        send(self.pids(), signal.SIGKILL)
        return lambda: None  # the manager must start another

    def reboot(self):
        self.host.stop()
        return self.host.start


class Shard(Part):
    faults = (*Part.faults, "kill")

    def __init__(self, name, machine):
        super().__init__(name, machine)
        self.server = redis_server.Server(name, PASSWORD, machine.address, machine.prefix)

    def pids(self):
        return [self.server.process.pid] if self.server.process.poll() is None else []

    def kill(self):
        self.server.stop()
        return self.server.start  # empty
