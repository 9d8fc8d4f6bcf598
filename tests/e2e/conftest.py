"""Fixtures for all end-to-end tests."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import GRHINO, Background, need  # noqa: E402


@pytest.fixture(autouse=True)
def _work_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _keep_out_of_the_real_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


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
