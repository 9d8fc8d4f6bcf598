"""The worker program, built for 64-bit Arm and run by qemu-user, plays and learns the same."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, need, run, run_json
from support.small_runs import LEARNERS, learners_of

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]

COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"


@pytest.fixture
def arm_worker(made_once):
    need(shutil.which(COMPILER) and shutil.which(EMULATOR), f"this needs {COMPILER}, {EMULATOR}")

    def build(folder):
        subprocess.run([ROOT / "scripts/arm-worker", folder, "-DFLIPFARM_WERROR=ON"], check=True)

    return made_once("arm", build) / "flipfarm-worker-aarch64"


def test_the_worker_beside_the_program_goes_to_an_arm_host(arm_worker, rig):
    """The host says that it is Arm, and keeps what it is sent, though it cannot run that."""
    Path("bin").mkdir()
    for program in PROGRAM, PROGRAM.with_name("flipfarm-worker"), arm_worker:
        shutil.copy(program, "bin")
    Path("bin/uname").write_text('#!/bin/sh\n[ "$1" = -s ] && echo Linux || echo aarch64\n')
    Path("bin/uname").chmod(0o755)
    host = rig.add_host(login=f'PATH="{Path("bin").resolve()}:$PATH"')
    job = ["selfplay", "random", "--worker", host.url(), "--patience", "5s", *rig.options]
    subprocess.run(["bin/flipfarm", *job], check=False)
    (sent,) = host.home.glob(".cache/flipfarm/programs/worker-*")
    assert sent.read_bytes() == arm_worker.read_bytes()


def test_neon_gives_the_same_signature_games_and_weights(arm_worker):
    worker = f"{EMULATOR} {arm_worker}"
    said = subprocess.check_output([*worker.split(), "--signature"], text=True)
    assert said.split() == [run_json("bench", "--time", "1ms")["signature"], "neon"]
    for net, size in ("pattern2", 8), ("pattern", 6), ("resnet:1x32", 8), ("resnet:1x16", 4):
        folder = f"{net[:6]}{size}"
        settings = ["--net", net, "--size", size, "--games", 32, "--eval-every", 0]
        run("train", folder, *settings, "--iterations", 1)
        job = ["selfplay", f"{folder},sims=4,exact=6", "--games", 5]
        emulated = run_json(*job, "--worker", f"exec:{worker} --stdio --threads 1")
        assert emulated["digest"] == run_json(*job)["digest"]
    for size in 4, 6:
        settings = [*LEARNERS, "--size", size, "--games", 12, "--iterations", 3]
        arm = ["--worker", f"exec:{worker} --stdio --threads 1"]
        emulated = run_json("train", f"arm{size}", *settings, *arm)
        assert learners_of(f"arm{size}") == {arm[1]: 9}
        native = run_json("train", f"native{size}", *settings)
        assert emulated["weights_sha256"] == native["weights_sha256"]
