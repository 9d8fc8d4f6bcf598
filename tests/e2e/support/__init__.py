"""Runs the program under test, which is $FLIPFARM or else build/flipfarm."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("FLIPFARM") or ROOT / "build" / "flipfarm").resolve()
GRHINO = Path("/usr/games/gtp-rhino")
# In seconds. It only ends a hung test, so it leaves room for sanitizers on a loaded machine.
PATIENCE = 180


def need(condition, why):
    """Skips the test unless the condition holds. CI must have everything, so there it fails."""
    if not condition:
        import pytest  # not above: the benchmarks use this package without it

        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(why)


def command_line(*arguments):
    return [str(word) for word in (PROGRAM, *arguments)]


def run(*arguments, code=0, **options):
    """Runs the program to its end and checks any exit code. Options go to subprocess.run()."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": PATIENCE}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(
        command_line(*arguments), check=False, errors="replace", **{**defaults, **options}
    )
    assert code in (None, result.returncode), (
        f"{result.args} gave {result.returncode}:\n{result.stderr}"
    )
    return result


def run_json(*arguments, **options):
    """The --json result. NaN and Infinity are refused, as other JSON readers refuse them."""
    output = run(*arguments, "--json", **options).stdout

    def refuse(word):
        raise AssertionError(f"{word} in {output}")

    return json.loads(output, parse_constant=refuse)


def page_data(folder, *options):
    """What `report` puts in its page for the scripts to draw."""
    page = run("report", folder, "--out", "-", *options).stdout
    return json.loads(page.split('id="data">')[1].split("</script>")[0])


def fails(*arguments, saying, code=2, **options):
    """Checks the exit code, and that standard error holds `saying`: one text or a list of them."""
    result = run(*arguments, code=code, **options)
    for text in [saying] if isinstance(saying, str) else saying:
        assert text in result.stderr
    return result


def wait_for(condition, what):
    """Polls until condition() gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def is_running(pid):
    """False for a zombie too: in a container, nothing may ever reap it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Background:
    """The program running in a process group of its own. Get one from the `start` fixture."""

    def __init__(self, arguments, folder, **options):
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            self.process = subprocess.Popen(
                command_line(*arguments), start_new_session=True, **{**defaults, **options}
            )

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def wait_for(self, condition, what):
        """Like wait_for(), but fails at once if the program ends first."""

        def check():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"it ended before {what}:\n{self.stderr}"
            return value

        return wait_for(check, what)

    def finish(self, code=0):
        """Waits for the end and checks the exit code, which is -N after death by signal N."""
        assert self.process.wait(PATIENCE) == code, self.stderr

    def interrupt(self, code=130):
        """Ctrl-C."""
        self.process.send_signal(signal.SIGINT)
        self.finish(code)

    def kill(self):
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def train_until_it_beats(opponent, settings, iterations):
    """Extends ./run to each total in turn, since another CPU rounds and so learns differently."""
    for total in iterations:
        run("train", "run", *settings, "--eval-every", 0, "--iterations", total)
        if run_json("duel", "run", opponent, "--games", 200)["elo_low"] > 0:
            return True
    return False
