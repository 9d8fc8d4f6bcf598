"""`deploy gce` against the double, whose manager's VM runs the real program under a real sshd.

The manager's account has only the role that `cloud check --deploy` prints.
"""

import contextlib
import fcntl
import json
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest

from support import ROOT, fails, need, run, run_json, wait_for
from support.cloud_jobs import TRAIN, iterations_done, local_weights, mend_project, place

ENDLESS = [*TRAIN, "--iterations", 100000]


@pytest.fixture
def cloud(gce):
    mend_project(gce, "--deploy")
    return gce


@pytest.fixture
def booting_cloud(cloud):
    need(os.getuid() == 0, "a VM's startup script runs as root")
    return cloud


def deploy(action, *options):
    return ["deploy", "gce", action, "night", *options]


def up(gce, *options):
    quick = ["--ssh-port", gce.ssh_port, "--threads", 1, "--poll", "200ms"]
    return deploy("up", *place(gce), *quick, *options)


def manager_of(gce):
    (vm,) = [vm for vm in gce.vms if vm.keeps_disk]
    return vm


def workers_of(gce):
    return [vm for vm in gce.vms if not vm.keeps_disk]


def folder_of(gce):
    return manager_of(gce).guest.home / ".local/share/flipfarm/deploy/night"


def wait_for_iterations(gce, more):
    run_folder = folder_of(gce) / "run"
    target = iterations_done(run_folder) + more
    wait_for(lambda: iterations_done(run_folder) >= target, f"iteration {target}")


def wait_for_the_end(gce):
    wait_for(lambda: manager_of(gce).status == "TERMINATED", "the manager's VM to stop")


def signal_training(gce, number):
    with contextlib.suppress(ProcessLookupError, ValueError):
        os.kill(int((folder_of(gce) / "child").read_text()), number)


def move_to_another_machine(monkeypatch, new_folder):
    """It has the user's Google credentials, and neither flipfarm's key nor its notes."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(new_folder()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(new_folder()))


def test_the_plan_has_the_manager_and_its_disk_and_sends_nothing(cloud):
    from support.gce_double import rules

    cloud.calls.clear()
    command = up(cloud, "--workers", 4, "--time", "2h", "--dry-run")
    plan = run_json(*command)
    assert (plan["cores"], plan["disk_cost_per_month"]) == (16, pytest.approx(2))
    assert plan["cost"] == pytest.approx(8 * plan["price"] + (2 + 1 / 6) * plan["manager_price"])
    assert "$2.00 a month" in run(*command).stdout
    short = run_json(*command, "--budget", 0.4)
    assert (short["seconds"] < 7200, short["cost"] < 0.4) == (True, True)

    assert run_json(*command, "--manager-lifetime", "1h")["seconds"] == 3000
    endless = run_json(*up(cloud, *ENDLESS, "--dry-run"))
    assert (endless["seconds"], endless["open_ended"]) == (24 * 3600 - 600, True)

    rendered = run_json(*deploy("render", *place(cloud), "--budget", 1, "--sims", 20))
    url = f"{cloud.endpoint}/projects/{cloud.project}/zones/{cloud.zones[0]}/instances"
    cloud.schema.check_request("POST", url, rendered["manager"])
    rules.check_instance(rendered["manager"], cloud.zones[0])
    assert (rendered["train"]["sims"], rendered["train"]["spot"]) == ("20", True)
    assert cloud.calls == []


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--budget", 0.01], "at least --budget"),
        (["--budget", 9, "--manager-type", "m9-standard-2"], "--manager-price"),
        (["--manager-type", "t2a-standard-2"], "this very program"),
        (["--service-account", "a b"], "--service-account"),
        (["--worker", "ssh://box"], "--workers N"),
        (["--from-run", "absent"], "absent"),
        (["--size", 5], "--size"),
    ],
)
def test_bad_input_rents_nothing(cloud, options, saying):
    fails(*up(cloud, *options), saying=saying)
    assert cloud.history == []


def test_actions_need_an_experiment(cloud):
    fails(*deploy("status"), saying="--project")
    for action in "status", "logs", "fetch", "down":
        fails(*deploy(action, *place(cloud)), saying="no experiment 'night'")
    fails(*deploy("down", *place(cloud), "--dry-run"), saying="`up` alone")


def test_without_its_account_or_its_sshd_no_vm_is_left(gce):
    fails(*up(gce), code=1, saying="cloud check --deploy")
    mend_project(gce, "--deploy")
    gce.switches.boot_delay = 3600
    fails(*up(gce, "--patience", "1s"), code=1, saying=["cannot connect", "no VM is left"])
    assert gce.vms == []


@pytest.mark.slow
def test_a_run_ends_by_itself_through_preemptions_and_a_reboot(
    booting_cloud, monkeypatch, new_folder
):
    gce, iterations = booting_cloud, 300
    started = run_json(*up(gce, *TRAIN, "--iterations", iterations, "--budget", 1))
    assert started["containers"][0]["state"] == "running"
    manager = manager_of(gce)
    assert not manager.is_spot
    assert [(vm.is_spot, vm.has_address) for vm in workers_of(gce)] == [(True, False)] * 2
    assert not any(vm.body.get("serviceAccounts") for vm in workers_of(gce))
    grants = len(gce.oauth.grants)

    gce.preempt()
    wait_for(lambda: len(gce.running) == 3, "new workers")
    wait_for_iterations(gce, 2)
    assert iterations_done(folder_of(gce) / "run") < iterations - 5
    gce.reboot(manager)
    wait_for_the_end(gce)
    assert (gce.vms, len(gce.history)) == ([manager], 5), "the reboot's workers were adopted"
    assert len(gce.oauth.grants) == grants, "the manager never had the user's credentials"
    files = [path.read_bytes() for path in manager.guest.home.rglob("*") if path.is_file()]
    own_key = Path(os.environ["XDG_CONFIG_HOME"], "flipfarm/gce_ed25519").read_text().strip()
    for secret in [*gce.oauth.secrets(), own_key]:
        assert not any(secret.encode() in data for data in [*files, repr(gce.calls).encode()])

    move_to_another_machine(monkeypatch, new_folder)
    where = place(gce)
    status = run_json(*deploy("status", *where))
    assert [it["state"] for it in status["containers"]] == ["finished"]
    assert (status["iterations"], status["disk_cost_per_month"]) == (iterations, pytest.approx(2))
    assert status["cost"] == pytest.approx(gce.bill(), rel=0.01)
    assert manager.boots == 1, "the status needs no start"
    run("cloud", "delete", *where)
    fails("cloud", "delete", manager.name, *where, saying="holds a run")
    assert not run_json(*deploy("down", *where))["data_deleted"]

    assert "going on after iteration" in run(*deploy("logs", *where)).stdout
    fetched = run_json(*deploy("fetch", *where, "--out", "run"))
    assert fetched["weights_sha256"] == local_weights(iterations)
    assert fetched["cost"] == pytest.approx(gce.bill(), rel=0.01)
    assert (manager.status, gce.vms) == ("TERMINATED", [manager])
    assert run_json(*deploy("down", *where))["data_deleted"]
    assert gce.vms == []
    assert gce.worst_bill <= 1


@pytest.mark.slow
def test_a_run_moves_there_is_scaled_and_comes_back(cloud):
    gce = cloud
    run("train", "run", *TRAIN, "--iterations", 2)
    run(*up(gce, "--from-run", "run", "--iterations", 100000, "--workers", 1, "--budget", 2))
    calls = len(gce.calls_of("instances.stop"))
    run(*deploy("up"))
    fails(*deploy("up", "--network", "lab"), saying="another --network")
    fails(*deploy("up", "--size", 6), saying="--size")
    fails(*deploy("up", "--budget", 0.05), saying="at least --budget")
    assert len(gce.calls_of("instances.stop")) == calls, "none of these stops the manager"
    run(*deploy("up", "--zone", gce.zones[1]))
    assert (manager_of(gce).zone, workers_of(gce)[0].zone) == gce.zones[:2]
    scaled = run_json(*deploy("scale", 2))
    assert [it["role"] for it in scaled["containers"]] == ["manager", "worker", "worker"]
    assert scaled["budget"] == scaled["run"]["budget"] == 2

    wait_for_iterations(gce, 2)
    run(*deploy("fetch", "--out", "run"))
    assert not run_json(*deploy("down"))["data_deleted"], "it has trained on since the fetch"
    assert (manager_of(gce).status, workers_of(gce)) == ("TERMINATED", [])
    assert run_json(*deploy("status"))["containers"][0]["state"] == "stopped"
    there = run_json(*deploy("fetch", "--out", "run"))["iterations"]
    assert workers_of(gce) == [], "a fetch resumes nothing"

    run("train", "run", "--iterations", there + 2)
    run(*deploy("up", "--from-run", "run", "--iterations", there + 4))
    wait_for_the_end(gce)
    assert not run_json(*deploy("down"))["data_deleted"]
    back = run_json(*deploy("fetch", "--out", "run"))
    assert back["weights_sha256"] == local_weights(there + 4)
    assert back["cost"] == pytest.approx(gce.bill(), rel=0.01)
    assert gce.worst_bill <= 2


@pytest.mark.slow
def test_a_manager_that_cannot_rent_is_reported_and_stopped(cloud):
    (permissions,) = cloud.settings.roles.values()
    permissions.remove("compute.disks.create")
    fails(*up(cloud, *ENDLESS), code=1, saying=["compute.disks.create", "its VM is stopped"])
    assert cloud.running == []
    assert run_json(*deploy("down", "--delete-data"))["data_deleted"]
    assert cloud.vms == []


@pytest.mark.slow
def test_the_budget_holds_through_faults_and_the_managers_death(booting_cloud, start):
    gce, chance, budget = booting_cloud, random.Random(1), 0.4
    run(*up(gce, *ENDLESS, "--budget", budget))
    manager = manager_of(gce)
    faults = [
        gce.preempt,
        lambda: gce.reboot(manager),
        lambda: signal_training(gce, signal.SIGKILL),
        gce.oauth.expire_tokens,
        lambda: setattr(gce.switches, "lost_replies", 1),
    ]
    for fault in chance.sample(faults * 2, 10):
        fault()
        time.sleep(chance.uniform(0.1, 0.8))
    with gce.compute.lock:
        manager.guest.stop()
    assert run_json(*deploy("status"))["containers"][0]["state"] == "unreachable"
    with gce.compute.lock:  # as at the end of their lifetimes
        for vm in gce.vms:
            gce.compute.terminate(vm)
    status = run_json(*deploy("status"))
    assert (status["containers"][0]["state"], status["cost"]) == ("stopped", None)

    gce.switches.boot_delay = 3600
    dying = start(*deploy("fetch"))
    dying.wait_for(lambda: gce.running, "the manager's VM")
    dying.kill()
    assert 0.6 * budget < gce.worst_bill <= budget
    gce.switches.boot_delay = 0
    run(*deploy("down"))
    iterations = run_json(*deploy("fetch"))["iterations"]
    assert run_json("status", "night")["weights_sha256"] == local_weights(iterations)
    assert (gce.running, gce.worst_bill <= budget) == ([], True)


@pytest.mark.slow
def test_a_budget_ends_the_run_and_once_spent_starts_the_vm_only_if_it_is_raised(cloud):
    command = up(cloud, *ENDLESS, "--workers", 1, "--price", 20)
    refusal = fails(*command, "--budget", 0.5, saying="at least --budget").stderr
    run(*command, "--budget", re.search(r"at least --budget ([\d.]+\d)", refusal)[1])
    wait_for_the_end(cloud)
    status = run_json(*deploy("status"))
    (ended,) = status["containers"]
    assert (ended["state"], "the budget" in ended["detail"]) == ("finished", True)
    assert (status["iterations"] > 0, status["cost"] < status["budget"]) == (True, True)

    # As if earlier fetches had used up the money.
    manager = manager_of(cloud)
    (item,) = [it for it in manager.resource["metadata"]["items"] if it["key"] == "flipfarm-record"]
    record, left = json.loads(item["value"]), status["budget"] - status["cost"]
    earlier = {"name": "x", "price": left, "began": 0, "seconds": 3600, "ended": 3600}
    record["rental"]["starts"].insert(0, earlier)
    item["value"] = json.dumps(record)
    advice = fails(*deploy("fetch"), saying="add --budget").stderr.split()[-1]
    assert manager.boots == 1
    assert run_json(*deploy("fetch", "--budget", advice))["cost"] < float(advice)


@pytest.mark.slow
def test_a_visit_does_not_stop_the_vm_under_another(cloud, start):
    run(*up(cloud, *TRAIN, "--iterations", 1))
    wait_for_the_end(cloud)
    with (folder_of(cloud) / "visitors").open() as visitors:
        fcntl.flock(visitors, fcntl.LOCK_SH)
        first = start(*deploy("logs"))
        first.wait_for(lambda: "iterations" in first.stdout, "the log")
        assert run_json(*deploy("fetch"))["iterations"] == 1
        first.process.send_signal(signal.SIGSTOP)
    run(*deploy("up", "--iterations", 100000))
    first.process.send_signal(signal.SIGCONT)
    first.finish()
    wait_for_iterations(cloud, 2)
    assert not run_json(*deploy("down"))["data_deleted"]


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_the_manuals_page_leads_to_a_fetched_net(gce):
    """Its commands as they stand, but for the double's project and port and a shorter run."""
    page = (ROOT / "docs/cloud.md").read_text().replace("my-project", gce.project)
    assert "None of this has been run against Google" in page
    Path("farm.json").write_text(re.search(r"echo '(.*)' > farm.json", page)[1])
    gce.settings.disabled_apis = {"compute", "cloudbilling", "cloudresourcemanager", "iam"}
    gce.settings.quotas["CPUS_ALL_REGIONS"] = 12
    said = {}
    for line in re.findall(r"^ +flipfarm ((?!play).*?)(?: +#.*)?$", page, re.MULTILINE):
        words = line.replace("2h", "2s").split()
        if "check" in words:
            mend_project(gce, *words[2:])
        if "up" in words:
            words += ["--ssh-port", gce.ssh_port, "--poll", "200ms", "--threads", 1, "--size", 4]
        if "fetch" in words:
            wait_for_the_end(gce)
        result = run(*words)
        said[line.split(" --")[0]] = result.stdout + result.stderr
    assert "a month" in said["deploy gce status night"]
    assert "its data is deleted" in said["deploy gce down night"]
    assert (gce.vms, Path("run/report.html").exists()) == ([], True)
    assert run_json("duel", "run", "random", "--games", 100)["elo_low"] > 0


@pytest.mark.slow
def test_the_manager_is_priced_where_it_is_when_its_workers_move(cloud):
    cheap, _, dear = cloud.zones
    quick = ["--ssh-port", cloud.ssh_port, "--threads", 1, "--poll", "200ms", *TRAIN]
    for zone, iterations in (dear, 1), (cheap, 2):
        where = ["--project", cloud.project, "--zone", zone]
        run(*deploy("up", *where, *quick, "--iterations", iterations))
        wait_for_the_end(cloud)
    assert cloud.bill() <= run_json(*deploy("status"))["cost"]
