"""The worker program, built for 64-bit Arm and run by qemu-user, plays and learns the same."""

import os
import shlex
import shutil
import subprocess

import pytest

from support import ROOT, need, run, run_json
from support.small_runs import LEARNERS, learners_of

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]

COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"
# Debian's libraries for Arm, as `.ci/run full` unpacks them.
LIBRARIES = ROOT / "build-arm/usr"


def build_worker():
    options = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_C_COMPILER": COMPILER,
        "CMAKE_C_FLAGS": shlex.quote(f"-I{LIBRARIES}/include/aarch64-linux-gnu"),
        "CMAKE_EXE_LINKER_FLAGS": shlex.quote(f"-L{LIBRARIES}/lib/aarch64-linux-gnu"),
        "PKG_CONFIG_EXECUTABLE": shutil.which("pkg-config"),
        "FLIPFARM_WERROR": "ON",
    }
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    subprocess.run(["cmake", "-S", ROOT, "-B", "arm", *definitions], check=True)
    build = ["--target", "flipfarm-worker", "--parallel", str(len(os.sched_getaffinity(0)))]
    subprocess.run(["cmake", "--build", "arm", *build], check=True)
    return f"{EMULATOR} arm/flipfarm-worker"


def test_neon_gives_the_same_signature_games_and_weights():
    need(shutil.which(COMPILER) and shutil.which(EMULATOR), f"this needs {COMPILER}, {EMULATOR}")
    need(LIBRARIES.exists(), f"{LIBRARIES} is missing; `.ci/run full` makes it")
    worker = build_worker()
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
