"""Commands for the double of Compute Engine, and small jobs to give its VMs."""

import contextlib
import json
import sqlite3

from support import run, run_json

GAMES = ["selfplay", "minimax,depth=2", "--games", 40]
TRAIN = ["--size", 4, "--games", 100, "--sims", 16, "--exact", 4, "--batch", 200, "--window", 1000]
ENDLESS = ["train", "run", *TRAIN, "--iterations", 100000]


def place(gce, zones=1):
    return ["--project", gce.project, "--zone", ",".join(gce.zones[:zones])]


def workers(gce, query="", zones=1):
    url = f"gce://{gce.project}/{','.join(gce.zones[:zones])}?port={gce.ssh_port}&threads=1{query}"
    return ["--worker", url, "--poll", "100ms", "--ssh-config", "/dev/null"]


def own_vms(gce, count, zones=1):
    return [*workers(gce, zones=zones), "--vms", count]


def local_weights(iterations):
    return run_json("train", "local", *TRAIN, "--iterations", iterations)["weights_sha256"]


def iterations_done(folder="run"):
    with contextlib.suppress(sqlite3.Error):
        ledger = sqlite3.connect(f"file:{folder}/ledger.sqlite?mode=ro", uri=True)
        with contextlib.closing(ledger):
            return ledger.execute("SELECT max(count(*) - 1, 0) FROM iterations").fetchone()[0]
    return 0


def wait_for_progress(program):
    """Two iterations, since the games of one may have been played already."""
    target = iterations_done() + 2
    program.wait_for(lambda: iterations_done() >= target, f"iteration {target}")


def was_logged_into(vm):
    return (vm.guest.folder / "log").exists() and "Accepted publickey" in vm.guest.log


def lifetimes(vms):
    return [int(vm.scheduling["maxRunDuration"]["seconds"]) for vm in vms]


def mend_project(gce, *options):
    """Runs the commands that `cloud check` prints until it passes. Gives the checks that failed."""
    from support.gce_double import gcloud

    failed = []
    for _ in range(4):
        result = run("cloud", "check", *place(gce), *options, "--json", code=None)
        checks = json.loads(result.stdout)["checks"]
        amiss = [it for it in checks if it["state"] != "ok"]
        assert result.returncode == any(it["state"] == "failed" for it in amiss), result.stderr
        if not amiss:
            return failed
        failed += amiss
        for line in dict.fromkeys(line for it in amiss for line in it["fix"]):
            gcloud.obey(gce.settings, line.replace("YOUR_ADDRESS", "192.0.2.1"))
    raise AssertionError(f"the commands do not mend {amiss}")
