"""The image runs without root or a writable root, and heeds its container's CPU limit."""

import json

import pytest

from support import run_json
from support.images import docker

pytestmark = pytest.mark.slow


def test_a_locked_down_container_plays_the_same_games_on_its_share_of_the_cores(image):
    job = ["selfplay", "random", "--games", "20"]
    limits = ["--read-only", "--tmpfs=/tmp", "--network=none", "--cap-drop=ALL", "--cpus=0.5"]
    result = json.loads(docker("run", "--rm", *limits, image, *job, "--json"))
    assert result["digest"] == run_json(*job)["digest"]
    assert [worker["name"] for worker in result["workers"]] == ["threads:1"]
    assert docker("run", "--rm", "--network=none", "--entrypoint=id", image, "-u") == "10001\n"
