"""Docker images for tests, made without a registry."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import PROGRAM, ROOT, need

BASE = "flipfarm-test-base:12"


def docker(*words, **options):
    result = subprocess.run(["docker", *words], capture_output=True, check=False, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def exists(image):
    return bool(docker("images", "--quiet", image))


@contextlib.contextmanager
def one_maker_at_a_time():
    info = shutil.which("docker") and subprocess.run(
        ["docker", "info"], capture_output=True, check=False
    )
    need(info and info.returncode == 0, "Docker is not running")
    with Path(tempfile.gettempdir(), "flipfarm-test-images.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def bootstrap():
    """As in Debian's own image, dpkg does not sync and apt fetches no translations."""
    need(os.getuid() == 0 and shutil.which("mmdebstrap"), "this needs root and mmdebstrap")
    options = ["--dpkgopt=force-unsafe-io", '--aptopt=Acquire::Languages "none"']
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "base.tar")
        words = ["mmdebstrap", "--variant=minbase", *options, "bookworm", archive]
        subprocess.run(words, stdin=subprocess.DEVNULL, check=True)
        docker("import", archive, BASE)


def make_base():
    """A minimal Debian 12, which later runs reuse."""
    with one_maker_at_a_time():
        if not exists(BASE):
            bootstrap()
    return BASE


def make_runtime():
    """The Dockerfile's own runtime stage. It takes a minute or two, so later runs reuse it."""
    recipe = b"".join(path.read_bytes() for path in sorted((ROOT / "docker").iterdir()))
    name = f"flipfarm-test-runtime:{hashlib.sha256(recipe).hexdigest()[:12]}"
    base = make_base()
    with one_maker_at_a_time():
        if not exists(name):
            stage = ["--target=runtime", f"--build-arg=BASE={base}", "--network=host"]
            docker("build", *stage, "-f", ROOT / "docker/Dockerfile", "-t", name, ROOT)
    return name


@contextlib.contextmanager
def program_image():
    """Like the real image, with the program under test in place of a new build."""
    name = f"flipfarm-test:{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PROGRAM, Path(folder, "flipfarm"))
        recipe = f"FROM {make_runtime()}\nCOPY flipfarm /usr/local/bin/\n"
        # Training gives the weights of a local run only with the same OpenBLAS kernel.
        for key, value in os.environ.items():
            if key.startswith("OPENBLAS_"):
                recipe += f"ENV {key}={json.dumps(value)}\n"
        Path(folder, "Dockerfile").write_text(recipe)
        docker("build", "-t", name, folder)
    try:
        yield name
    finally:
        docker("rmi", "--force", name)


@contextlib.contextmanager
def container(image):
    """An idle container for `docker exec`. It shares this machine's network and loopback."""
    name = docker("run", "--detach", "--network=host", "--entrypoint=sleep", image, "1h").strip()
    try:
        yield name
    finally:
        docker("rm", "--force", name)
