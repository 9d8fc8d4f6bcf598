"""How the scripts install packages, against stand-ins for the system's tools."""

import shutil
import subprocess

import pytest

from support import ROOT

pytestmark = pytest.mark.no_sanitizer


def set_up(folder, user, missing, sudo):
    """Returns the result of set_up, and the calls of sudo and apt-get."""
    tools = {
        "id": f"echo {user}",
        "dpkg-query": f"case $3 in {missing}) exit 1 ;; *) echo installed ;; esac",
        "apt-get": f'echo "apt-get $*" >>{folder}/calls',
        **({"sudo": f'echo sudo >>{folder}/calls; "$@"'} if sudo else {}),
    }
    for name, code in tools.items():
        (folder / name).write_text(f"#!/bin/sh\n{code}\n")
        (folder / name).chmod(0o755)
    for name in ["bash", "dirname", "env", "grep"]:
        (folder / name).symlink_to(shutil.which(name))
    (folder / "calls").touch()
    result = subprocess.run(
        ["bash", "-euc", 'source "$0"; set_up', ROOT / "scripts/setup.sh"],
        env={"PATH": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    return result, (folder / "calls").read_text()


def test_nothing_missing_needs_no_sudo(tmp_path):
    result, calls = set_up(tmp_path, user=1000, missing="none", sudo=True)
    assert (result.returncode, result.stderr, calls) == (0, "", "")


@pytest.mark.parametrize("user", [0, 1000])
def test_installs_and_names_only_what_is_missing(tmp_path, user):
    result, calls = set_up(tmp_path, user, missing="cmake|libcjson-dev", sudo=True)
    assert result.returncode == 0
    assert "Installing missing packages: cmake libcjson-dev\n" in result.stderr
    assert calls.endswith(" install cmake libcjson-dev\n")
    assert ("sudo" in calls) == (user != 0)


@pytest.mark.parametrize(("missing", "code"), [("cmake", 1), ("grhino", 0)])
def test_without_sudo_it_says_what_root_must_run(tmp_path, missing, code):
    result, calls = set_up(tmp_path, user=1000, missing=missing, sudo=False)
    assert (result.returncode, calls) == (code, "")
    assert "there is no sudo" in result.stderr
    assert f"apt-get install {missing}\n" in result.stderr
