"""`deploy ssh` on real sshd hosts. Those that reboot are containers that lack our libraries."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import ROOT, fails, need, run, run_json, sshd, wait_for
from support.bare_host import bare_host
from support.cloud_jobs import TRAIN, iterations_done, local_weights

ENDLESS = [*TRAIN, "--iterations", 100000]


class Deployment:
    def __init__(self, rig, address):
        self.options, self.address = rig.options, address

    def words(self, action, *options):
        where = ["--host", self.address] if action == "up" else []
        return ["deploy", "ssh", action, "night", *where, *self.options, *options]

    def do(self, action, *options):
        return run_json(*self.words(action, *options))

    def manager(self):
        return self.do("status")["containers"][0]

    def wait_for_the_end(self):
        wait_for(lambda: self.manager()["state"] == "finished", "the run's end")


def add_host(rig, login="", **options):
    """It shares this machine, whose cron and systemd it must not touch."""
    tools = rig.folder / "tools"
    tools.mkdir(exist_ok=True)
    for name in "systemctl", "loginctl", "crontab":
        if not (tools / name).exists():
            (tools / name).symlink_to("/bin/false")
    return rig.add_host(login=f'PATH="{tools}:$PATH"\n{login}', **options)


@pytest.fixture
def host(rig):
    return add_host(rig, login="echo Welcome; printf 'no end of line'", shell="/bin/tcsh")


@pytest.fixture
def night(rig, host):
    return Deployment(rig, f"{sshd.USER}@{host.endpoint}")


def folder_of(host):
    return host.home / ".local/share/flipfarm/deploy/night"


def wait_for_iterations(host, more):
    target = iterations_done(folder_of(host) / "run") + more
    wait_for(lambda: iterations_done(folder_of(host) / "run") >= target, f"iteration {target}")


def test_a_run_moves_to_a_host_and_back(night, host, monkeypatch, new_folder):
    run("train", "run", *TRAIN, "--iterations", 2)
    night.do("up", "--from-run", "run", "--iterations", 4, "--workers", 1)
    night.wait_for_the_end()
    assert night.do("fetch", "--out", "run")["iterations"] == 4
    run("train", "run", "--iterations", 6)
    moved = run(*night.words("up", "--from-run", "run", "--iterations", 8))
    assert "uploading" not in moved.stderr
    night.wait_for_the_end()

    monkeypatch.setenv("XDG_CONFIG_HOME", str(new_folder()))
    fails(*night.words("status"), saying="--host")
    where = ["--host", night.address]
    logs = run(*night.words("logs", *where, "--follow")).stdout
    assert ("going on after iteration 6" in logs, "Welcome" in logs) == (True, False)
    assert not night.do("down", *where)["data_deleted"]
    assert night.do("fetch", *where, "--out", "run")["weights_sha256"] == local_weights(8)
    assert night.do("down", *where, "--delete-data")["data_deleted"]
    assert not folder_of(host).exists()
    fails(*night.words("fetch", *where), saying="no experiment 'night'")


@pytest.mark.slow
def test_the_manager_is_restarted_scaled_and_stopped(rig, night, host):
    (rig.folder / "tools/sh").symlink_to("/bin/bash")  # as on Fedora
    started = night.do("up", *ENDLESS, "--workers", 1)
    assert "repeat `up` after a reboot" in started["containers"][0]["detail"]
    child = folder_of(host) / "child"
    first = child.read_text()
    night.do("up")
    assert child.read_text() == first, "the same description changes nothing"
    os.kill(int(first), signal.SIGKILL)
    wait_for_iterations(host, 3)
    assert night.manager()["restarts"] == 1

    workers = night.do("scale", 2)["run"]["workers"]
    assert [it["name"] for it in workers] == ["threads:2"]
    fails(*night.words("scale", 0), saying="needs --worker")
    run("train", "other", *TRAIN, "--seed", 9, "--iterations", 1)
    running = child.read_text()
    fails(*night.words("up", "--size", 6), saying="--size")
    fails(*night.words("up", "--from-run", "other"), saying="is training a run")
    assert (night.manager()["state"], child.read_text()) == ("running", running)
    night.do("down")
    fails(*night.words("up", "--from-run", "other"), saying="keeps its own run")
    fails(*night.words("up", "--from", "other"), saying="leave out --from")
    night.do("up")
    night.do("down")
    assert night.manager()["state"] == "stopped"
    wait_for(lambda: host.processes() == [], "the end of all that was started")
    fetched = night.do("fetch")
    assert fetched["weights_sha256"] == local_weights(fetched["iterations"])


@pytest.mark.slow
def test_workers_admit_the_managers_own_key_until_it_is_down(rig, night, host):
    worker_home = rig.folder / "host1/home"
    keys = worker_home / ".ssh/authorized_keys"
    worker = add_host(rig, settings=[f'AuthorizedKeysFile "{keys}"'])
    keys.parent.mkdir()
    keys.write_text(rig.public_key)  # with no end of line
    rig.config.write_text(f"Host far\n HostName {worker.address}\n Port {worker.port}\n")
    Path("hosts.txt").write_text("# the lab\nfar?threads=1\n")
    run("train", "start", *TRAIN, "--iterations", 1)
    job = [*TRAIN, "--from", "start", "--iterations", 3]
    closed = f"ssh://127.0.0.1:{sshd.free_port()}"
    fails(
        *night.words("up", *job, "--worker", "ssh://far", "--worker", closed), code=1, saying=closed
    )
    assert len(keys.read_text().splitlines()) == 1
    night.do("up", *job, "--hosts", "hosts.txt")
    night.wait_for_the_end()
    (played,) = night.do("status")["run"]["workers"]
    assert (worker.endpoint in played["name"], played["games"] > 0) == (True, True)
    secret = rig.key.read_bytes().splitlines()[2]
    assert not any(secret in it.read_bytes() for it in host.home.rglob("*") if it.is_file())
    assert night.do("fetch")["weights_sha256"] == run_json("train", "here", *job)["weights_sha256"]
    assert len(keys.read_text().splitlines()) == 2
    night.do("down")
    assert keys.read_text() == rig.public_key + "\n"


@pytest.mark.slow
def test_a_full_disk_keeps_no_run_from_being_fetched_or_deleted(rig, night, host):
    need(os.getuid() == 0, "mounting a small disk needs root")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", host.home], check=True)
    try:
        night.do("up", *ENDLESS, "--workers", 1)
        wait_for_iterations(host, 2)
        subprocess.run(["sh", "-c", "cat /dev/zero >full"], cwd=host.home, check=False)
        wait_for(lambda: night.manager()["restarts"], "the manager's failure")
        night.do("down")
        subprocess.run(["sh", "-c", "cat /dev/zero >>full"], cwd=host.home, check=False)
        fetched = night.do("fetch")
        assert fetched["weights_sha256"] == local_weights(fetched["iterations"])
        night.do("down", "--delete-data")
    finally:
        subprocess.run(["umount", "--lazy", host.home], check=True)


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("last_words", "code", "state", "starts"),
    [
        ("broken", 1, "failed", 7),
        ("no such option", 2, "failed", 1),
        ("ZONE_RESOURCE_POOL_EXHAUSTED", 1, "finished", 12),
    ],
)
def test_a_failing_manager_is_given_up_unless_it_waits_for_vms(
    tmp_path, last_words, code, state, starts
):
    """In the program's place is one that succeeds at its twelfth start. Pauses take no time."""
    folder = tmp_path / ".local/share/flipfarm/deploy/night"
    (folder / "program").mkdir(parents=True)
    loader = f"echo >>starts; [ $(wc -l <starts) = 12 ] && exit; echo {last_words}; exit {code}"
    for name, text in ("loader", loader), ("sleep", ""):
        (folder / "program" / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / "program" / name).chmod(0o755)
    (folder / "state").write_text("running\n")
    environment = {"HOME": str(tmp_path), "PATH": f"{folder}/program:{os.environ['PATH']}"}
    script = ROOT / "cloud/deploy/host/manager.sh"
    subprocess.run(["sh", script, "night", "supervise"], env=environment, check=True)
    assert (folder / "state").read_text() == f"{state}\n"
    assert len((folder / "starts").read_text()) == starts


def test_mistakes_are_named_before_anything_is_uploaded(rig, night, host):
    fails(*night.words("up", "--worker", "redis://box"), saying="only ssh://")
    fails(*night.words("up", "--workers", 0), saying="needs --worker")
    fails(*night.words("up", "--host", f"{night.address}?threads=2"), saying="--workers N")
    fails(*night.words("down", "--host", night.address), saying="no experiment")
    stranger = Deployment(rig, add_host(rig, known=False).endpoint)
    fails(*stranger.words("up"), saying="--trust-new-hosts")
    (rig.folder / "tools/uname").write_text("#!/bin/sh\necho Plan9\n")
    (rig.folder / "tools/uname").chmod(0o755)
    fails(*night.words("up"), saying="runs Plan9")
    assert list(host.home.iterdir()) == []
    assert night.do("render", "--sims", 9, "--worker", "ssh://a")["train"] == {"sims": "9"}


@pytest.mark.slow
@pytest.mark.no_sanitizer
@pytest.mark.parametrize("init", ["systemd", "cron"])
def test_a_bare_host_goes_on_after_a_logout_and_a_reboot(rig, init):
    with bare_host(init, rig) as machine:
        assert machine.run("ls /usr/lib/*/ | grep -c 'openblas\\|cjson' || true") == "0\n"
        machine.run("printf '@daily echo J\\374rgen\\n' | tee /mine | crontab -u player -")
        night = Deployment(rig, f"player@{machine.endpoint}")
        started = night.do("up", *ENDLESS, "--workers", 1)
        assert started["containers"][0]["detail"] == ""
        assert machine.run("cat ~player/.local/share/flipfarm/deploy/night/hook") == f"{init}\n"

        def progress():
            before = night.do("status")["run"]["iterations"]
            wait_for(lambda: night.do("status")["run"]["iterations"] > before + 1, "progress")

        progress()
        machine.reboot()
        progress()
        night.do("down")
        machine.reboot()
        assert night.manager()["state"] == "stopped"
        assert machine.run("crontab -u player -l | cmp - /mine && echo same") == "same\n"
        assert machine.run("find /home -name '*.service'") == ""
        fetched = night.do("fetch")
    assert fetched["weights_sha256"] == local_weights(fetched["iterations"])
