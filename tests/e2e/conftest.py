"""Fixtures for all end-to-end tests."""

import collections
import contextlib
import fcntl
import importlib.util
import os
import socket
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import (  # noqa: E402
    GRHINO,
    Background,
    images,
    installing,
    need,
    sshd,
)


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest's own list has one for each test."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(it.longrepr[2].removeprefix("Skipped: ") for it in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:3} skipped: {reason}")


@pytest.fixture(autouse=True)
def _work_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _keep_out_of_the_real_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def _keep_away_from_google(tmp_path_factory, monkeypatch):
    """No test finds the user's credentials, and the API is a port of ours that refuses."""
    config = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config))
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(config / "gcloud"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(config / "no-credentials.json"))
    # A proxy would carry requests for loopback to another machine.
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        monkeypatch.setenv("FLIPFARM_GCE_ENDPOINT", f"http://127.0.0.1:{port}/compute/v1")
        yield


@pytest.fixture
def gce(_keep_away_from_google, data_file, tmp_path_factory, monkeypatch):
    """A double of Compute Engine, which the program finds through its environment.

    The test fails if any request breaks the API's rules.
    """
    need(importlib.util.find_spec("cryptography"), "python3-cryptography is not installed")
    from support.gce_double import Double, guest

    need(sshd.is_available(), "the package openssh-server is not installed")
    need(guest.NSS_WRAPPER, "the package libnss-wrapper is not installed")
    double = Double(data_file("compute.v1.trimmed.json"), tmp_path_factory.mktemp("gce"))
    monkeypatch.setenv("FLIPFARM_GCE_ENDPOINT", double.endpoint)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(double.service_account_file))
    with contextlib.closing(double):
        yield double
    assert double.violations == []


@pytest.fixture
def start(tmp_path_factory):
    """start(*arguments) gives a Background, which is killed and reaped when the test ends."""
    started = []

    def start_one(*arguments, **options):
        started.append(Background(arguments, tmp_path_factory.mktemp("output"), **options))
        return started[-1]

    yield start_one
    for program in started:
        program.kill()


@pytest.fixture(scope="session")
def data_file(pytestconfig):
    """data_file(name) gives the path of a public data file in $FLIPFARM_TEST_DATA."""

    def find(name):
        folder = os.environ.get("FLIPFARM_TEST_DATA")
        need(folder, f"FLIPFARM_TEST_DATA does not name a folder with {name}")
        path = Path(pytestconfig.invocation_params.dir, folder, name)
        need(path.is_file(), f"{path} is missing")
        return path

    return find


@pytest.fixture(scope="session")
def grhino():
    """grhino(level) gives the player name of GRhino, without its opening book."""
    need(GRHINO.exists(), "the package grhino is not installed")
    return lambda level: f"gtp:{GRHINO} -b 0 -l {level}"


@pytest.fixture
def rig(tmp_path):
    """An sshd.Rig, whose hosts are killed when the test ends."""
    need(sshd.is_available(), "the package openssh-server is not installed")
    with sshd.Rig(tmp_path / "rig") as hosts:
        yield hosts


@pytest.fixture(scope="session")
def image():
    """The name of a Docker image that holds the program under test."""
    with images.program_image() as name:
        yield name


@pytest.fixture(scope="session")
def clone_prefix(tmp_path_factory):
    """Where installing.install_clone() has installed. Parallel workers share the one build."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    prefix = folder / "clone-prefix"
    with (folder / "clone.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not prefix.exists():
            installing.install_clone(tmp_path_factory.mktemp("clone"), prefix)
    return prefix
