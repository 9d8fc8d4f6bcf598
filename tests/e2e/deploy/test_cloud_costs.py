"""Plans, prices and budgets, against the double's own catalogue and bill."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAM, fails, page_data, run, run_json
from support.cloud_jobs import (
    ENDLESS,
    GAMES,
    TRAIN,
    iterations_done,
    lifetimes,
    local_weights,
    own_vms,
    place,
    wait_for_progress,
)

# An e2-highcpu-4 in us-central1, with its disk and its address.
HOUR = 4 * 0.022 + 4 * 0.003 + 10 * 0.1 / 730 + 0.005
JOBS = [
    ["train", "run"],
    ["selfplay", "random", "--out", "games.txt"],
    ["duel", "random", "greedy", "--store", "store"],
    ["evaluate", "greedy"],
    ["tournament", "random", "greedy", "minimax", "--store", "store"],
]


def create(gce, count, *options, zones=1):
    return ["cloud", "create", count, *place(gce, zones), *options]


def pays_for(seconds, vms):
    """A budget, with room for Google's delay in ending each VM."""
    return vms * (seconds + 150) * HOUR / 3600


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])
def test_a_dry_run_gives_the_plan_and_touches_nothing(gce, job, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "absent.json")
    command = [*job, *own_vms(gce, 3), "--dry-run"]
    plan = run_json(*command, "--price", 0.5)
    hours = 3 * (1 / 6 if job[0] == "train" else 2)
    assert (plan["vm_count"], plan["cores"], plan["open_ended"]) == (3, 12, job[0] != "train")
    assert (plan["vm_hours"], plan["cost"]) == pytest.approx((hours, hours / 2))
    assert (plan["uses_all_cores"], "traffic" in plan["left_out"]) == (True, True)
    assert (run_json(*command)["cost"], "cost         unknown" in run(*command).stdout) == (
        None,
        True,
    )
    assert (gce.calls, gce.oauth.grants, os.listdir()) == ([], [], [])
    assert os.listdir(os.environ["XDG_CONFIG_HOME"]) == []


def test_the_plan_says_when_cores_would_be_idle(gce):
    url = f"gce://{gce.project}/{gce.zones[0]}"
    rent = ["--worker", url, "--vms", 8, "--dry-run"]
    plan = run_json("train", "run", *rent)
    assert (plan["uses_all_cores"], "--learners 30 would use them all" in plan["advice"]) == (
        False,
        True,
    )
    assert run_json("train", "run", *rent, "--learners", 30)["uses_all_cores"]
    assert "only 10 games" in run_json("duel", "random", "greedy", "--games", 10, *rent)["advice"]


def test_a_thousand_of_the_largest_vms_fit_on_a_page(gce):
    text = run(
        *create(gce, 1000, "--machine-type", "c3-standard-176", "--price", 8, "--dry-run")
    ).stdout
    assert len(text.splitlines()) < 70
    for figure in "176000 cores", "VM-hours     2000.0", "$16000.00", "keeps about 48 busy":
        assert figure in text


def test_the_plan_of_a_run_counts_what_it_has_done_and_changes_nothing(gce):
    done = run_json("train", "run", *TRAIN, "--iterations", 2)
    command = ["train", "run", *own_vms(gce, 1), "--price", 1, "--dry-run"]
    assert run_json(*command)["cost"] == 0
    plan = run_json(*command, "--iterations", 10**8, "--time", "1h")
    assert plan["seconds"] == pytest.approx(3600 - done["seconds"])
    assert run_json("status", "run")["settings"] == done["settings"]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--spot"],
        ["--internal-ip", "--disk-size", 200],
        *(["--machine-type", it] for it in ["e2-small", "n2d-highcpu-8", "c2-standard-4"]),
        *(["--machine-type", it, "--spot"] for it in ["n4-standard-2", "c4a-highcpu-4"]),
    ],
    ids=lambda options: " ".join(map(str, options)),
)
def test_the_price_is_the_catalogues_and_is_remembered(gce, options):
    from support.gce_double import billing

    gce.switches.sshd = False
    made = run_json(*create(gce, 3, *options, zones=3))
    dearest = max(billing.hour_price(vm) for vm in gce.vms)
    assert (made["price"], made["cost"]) == pytest.approx((dearest, 6 * dearest), rel=1e-6)
    gce.calls.clear()
    assert run_json(*create(gce, 3, *options, "--dry-run", zones=3))["cost"] == made["cost"]
    assert gce.calls == []


def test_a_check_prices_every_type_of_the_region_and_no_other(gce):
    def price(machine, zone=gce.zones[1]):
        words = ["--project", gce.project, "--zone", zone, "--machine-type", machine, "--dry-run"]
        return run_json("cloud", "create", 1, *words)["price"]

    run("cloud", "check", *place(gce))
    assert price("e2-highcpu-4") == pytest.approx(HOUR)
    assert price("n2-standard-8") > HOUR
    assert price("e2-highcpu-4", gce.zones[2]) is None
    assert [price(it) for it in ["m9-standard-2", "n2-custom-4-8192", "a2-highgpu-1g"]] == [
        None
    ] * 3
    (file,) = Path(os.environ["XDG_CACHE_HOME"]).glob("flipfarm/prices/*")
    file.write_text(file.read_text()[:200])
    assert price("e2-highcpu-4") is None


def test_an_old_price_serves_a_dry_run_but_no_budget(gce):
    run("cloud", "check", *place(gce))
    gce.settings.disabled_apis = {"cloudbilling"}
    gce.switches.sshd = False
    assert run_json(*create(gce, 1, "--budget", 1))["price"] == pytest.approx(HOUR)
    (file,) = Path(os.environ["XDG_CACHE_HOME"]).glob("flipfarm/prices/*")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"date": 86400}))
    assert "price on 1970-01-02" in run(*create(gce, 1, "--dry-run")).stdout
    fails(*create(gce, 1, "--budget", 1), saying="needs a price")


def test_without_a_price_a_job_runs_but_a_budget_is_refused(gce):
    gce.settings.disabled_apis = {"cloudbilling"}
    for command in [*ENDLESS, *own_vms(gce, 1)], [*GAMES, *own_vms(gce, 1)], create(gce, 1):
        fails(*command, "--budget", 5, saying=["SERVICE_DISABLED", "needs a price", "--price"])
    assert (gce.history, os.listdir()) == ([], [])
    result = run_json("train", "run", *TRAIN, "--iterations", 1, *own_vms(gce, 1))
    assert (result["cost"], result["vm_hours"] > 0) == (None, True)

    gce.settings.disabled_apis = set()
    more = ["train", "run", "--iterations", 2, *own_vms(gce, 1), "--budget", 5]
    fails(*more, "--spot", saying=["earlier VMs", "--price"])
    assert run_json(*more)["cost"] == pytest.approx(gce.bill())


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--budget", 5], "--vms"),
        (["--dry-run"], "--vms"),
        (["--vms", 1, "--budget", 0], "--budget"),
        (["--vms", 1, "--budget", "nan"], "--budget"),
        (["--vms", 1, "--price", -1], "--price"),
        (["--vms", 100, "--budget", 0.5], "at least --budget 0.54"),
    ],
)
def test_bad_input_rents_nothing(gce, options, saying):
    fails(*ENDLESS, "--worker", f"gce://{gce.project}/{gce.zones[0]}", *options, saying=saying)
    assert (gce.history, os.listdir()) == ([], [])


def test_a_budget_cuts_the_lifetime_of_created_vms_for_good(gce):
    gce.switches.sshd, gce.switches.stocked_out = False, [gce.zones[0]]
    budget = pays_for(1000.5, vms=3)
    result = run(*create(gce, 3, "--budget", budget, zones=2))
    assert "16m40s, shortened to fit the budget" in result.stderr
    assert lifetimes(gce.vms) == [1000] * 3
    assert 0.99 * budget < gce.worst_bill <= budget
    run("cloud", "stop", *place(gce, 2))
    assert "could pass its budget" in run("cloud", "start", *place(gce, 2)).stderr
    assert gce.running == []


def test_a_run_keeps_its_bill_and_its_budget(gce):
    first = run_json("train", "run", *TRAIN, "--iterations", 1, *own_vms(gce, 2), "--budget", 1)
    assert first["cost"] == pytest.approx(gce.bill())
    second = run_json("train", "run", "--iterations", 2, *own_vms(gce, 1))
    assert (second["cost"], second["budget"]) == (pytest.approx(gce.bill()), 1)
    run("train", "run", "--iterations", 3)
    run("copy", "run", "backup")
    assert run_json("status", "backup")["cost"] == second["cost"] > first["cost"]
    assert "cost         $0.0053 of a budget of $1.00" in run("status", "run").stdout

    spent = run("train", "run", "--iterations", 4, *own_vms(gce, 1), "--budget", 0.006)
    assert "a higher --budget extends it" in spent.stderr
    assert (iterations_done(), len(gce.history)) == (3, 3)


def test_a_copy_over_a_run_keeps_what_both_have_spent(gce):
    run("train", "run", *TRAIN, "--iterations", 1, *own_vms(gce, 1))
    run("copy", "run", "twin")
    run("train", "run", "--iterations", 2, *own_vms(gce, 1))
    run("train", "twin", "--iterations", 3, *own_vms(gce, 2))
    assert run_json("copy", "twin", "run")["cost"] == pytest.approx(gce.bill())


def test_a_store_keeps_its_bill_and_a_match_stops_with_it(gce):
    duel = ["duel", "random", "greedy", "--store", "store", *own_vms(gce, 1)]
    assert run_json(*duel, "--games", 10, "--budget", pays_for(50, 1))["cost"] == pytest.approx(
        gce.bill()
    )
    fails(*duel, "--games", 20, code=1, saying="a higher --budget")
    assert len(gce.history) == 1
    assert run_json(*duel, "--games", 20, "--budget", 1)["cost"] == pytest.approx(gce.bill())


def test_vms_of_a_killed_run_give_way_to_a_lower_budget(gce, start):
    program = start(*ENDLESS, *own_vms(gce, 1))
    wait_for_progress(program)
    program.kill()
    budget = pays_for(600.5, 1)
    assert gce.bill() > budget
    program = start(*ENDLESS, *own_vms(gce, 1), "--budget", budget)
    program.wait_for(lambda: len(gce.history) == 2, "a new VM")
    wait_for_progress(program)
    assert gce.vms == gce.history[1:]
    assert 0.98 * budget < gce.bill() <= budget


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_a_budget_ends_a_run_cleanly_and_the_report_plots_it(gce):
    budget = pays_for(30.5, vms=2)
    # Many simulations on a small board earn ratings soon, even on a busy machine.
    settings = ["--size", 4, "--games", 100, "--sims", 2000, "--time", "1h"]
    result = run("train", "run", *settings, *own_vms(gce, 2), "--budget", budget, "--json")
    ended = json.loads(result.stdout)
    assert (ended["finished"], gce.vms, len(gce.history)) == (False, [], 2)
    assert gce.bill() <= ended["cost"] * (1 + 1e-9) <= budget
    assert gce.worst_bill <= budget
    assert ended["evaluations"][-1]["iteration"] == ended["iterations"], "it ends as at a limit"
    assert any("left, $0.00" in line for line in result.stderr.splitlines()), "the progress line"
    nets = page_data("run")["rated_nets"]
    costs = [net["cost"] for net in nets]
    assert (costs == sorted(costs), costs[-1]) == (True, pytest.approx(ended["cost"]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_fault_lets_the_bill_pass_the_budget(gce, start, seed):
    """At every moment, the bill holds even if the manager is never heard of again."""
    chance = random.Random(seed)
    budget = chance.uniform(0.3, 0.6) * pays_for(1000, vms=3) * 0.3
    command = [*ENDLESS, *own_vms(gce, 3, zones=2), "--spot", "--budget", budget]
    program = start(*command)

    def restart(stop):
        program.process.send_signal(stop)
        program.process.wait()
        return start(*command)

    faults = [
        lambda: gce.preempt(gce.running[:1]),
        gce.preempt,
        gce.oauth.expire_tokens,
        lambda: setattr(gce.switches, "lost_replies", 2),
        lambda: setattr(gce.switches, "stocked_out", chance.sample(gce.zones, 1)),
        lambda: setattr(gce.switches, "operation_delay", chance.choice([0.05, 0.5])),
        lambda: gce.refuse(
            chance.choice(["instances.delete", "instances.list"]), 503, "backendError"
        ),
        lambda: gce.refuse("instances.delete", 403, "forbidden"),
    ]
    program.wait_for(lambda: gce.running, "a VM")
    for _ in range(25):
        if chance.random() < 0.3:
            program = restart(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
        else:
            chance.choice(faults)()
        time.sleep(chance.uniform(0, 0.5))
    program.kill()
    assert 0.9 * budget < gce.worst_bill <= budget
    assert len([vm for vm in gce.history if vm.boots]) > 3
    iterations = iterations_done() + 1
    resumed = run_json("train", "run", "--iterations", iterations)
    assert resumed["weights_sha256"] == local_weights(iterations)


def test_arm_vms_are_not_rented_without_a_worker_for_them(gce):
    Path("bin").mkdir()
    for name in "flipfarm", "flipfarm-worker":
        shutil.copy(PROGRAM.with_name(name), "bin")
    words = [str(it) for it in [*GAMES, *own_vms(gce, 1), "--machine-type", "c4a-highcpu-4"]]
    result = subprocess.run(["bin/flipfarm", *words], capture_output=True, text=True, check=False)
    assert (result.returncode, "scripts/arm-worker" in result.stderr) == (2, True)
    assert gce.history == []
