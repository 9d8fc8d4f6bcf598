"""Jobs on the double's VMs give the results of local ones, whatever befalls the VMs."""

import contextlib
import json
import signal
import time
from pathlib import Path

import pytest

from support import fails, run, run_json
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
    was_logged_into,
    workers,
)


def digest(*options):
    return run_json(*GAMES, *options)["digest"]


def check_run_is_whole():
    """It can be resumed, and then has the weights of a run that was never disturbed."""
    iterations = iterations_done() + 1
    resumed = run_json("train", "run", *TRAIN, "--iterations", iterations)
    assert resumed["weights_sha256"] == local_weights(iterations)


@pytest.mark.threads
def test_vms_are_found_by_label_and_left_running(gce):
    for team, count in ("red", 2), ("blue", 1):
        run("cloud", "create", count, *place(gce, zones=2), "--label", f"team={team}")
    assert digest(*workers(gce, "&label=team=red", zones=2)) == digest()
    assert len(gce.running) == 3
    assert not was_logged_into(gce.vms[2])


def test_internal_addresses_are_used_on_request(gce):
    run("cloud", "create", 1, *place(gce), "--internal-ip")
    assert digest(*workers(gce, "&internal=1")) == digest()


@pytest.mark.parametrize(
    "command",
    [GAMES, ["duel", "greedy", "random"], ["evaluate", "greedy", "--against", "random"]],
    ids=lambda command: command[0],
)
def test_a_command_makes_and_deletes_its_own_vms(gce, command):
    def digests(result):
        return [match["digest"] for match in result.get("matches", [result])]

    foreign = gce.add_foreign_vm("database", {})
    run("cloud", "create", 1, *place(gce))
    kept = gce.vms
    result = run_json(*command, *own_vms(gce, 2), "--max-lifetime", "10m")
    assert digests(result) == digests(run_json(*command))
    assert gce.running == gce.vms == kept
    assert not was_logged_into(foreign)
    assert sorted(lifetimes(gce.history[2:])) == [525, 600], "staggered, and none above the limit"
    assert result["vm_hours"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"lost_replies": 2},
        {"stocked_out": ["us-central1-a"]},
        {"quota": 1},
        {"host_key_delay": 1},
        {"boot_delay": 1},
    ],
    ids=lambda switches: next(iter(switches)),
)
def test_trouble_in_making_vms_changes_no_game(gce, switches):
    vars(gce.switches).update(switches)
    assert digest(*own_vms(gce, 2, zones=2)) == digest()
    assert gce.vms == []
    assert len([vm for vm in gce.history if vm.boots]) <= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("switches", "saying"),
    [
        ({"stocked_out": ["us-central1-a"]}, "enough resources"),
        ({"quota": 0}, "Quota 'INSTANCES' exceeded"),
        ({"host_key_delay": 3600}, "host key"),
        ({"wrong_keys": 100}, "host key"),
    ],
    ids=["stock_out", "quota", "no_keys", "wrong_keys"],
)
def test_without_a_usable_vm_a_run_fails_with_the_cause_and_resumes(gce, switches, saying):
    run("train", "run", *TRAIN, "--iterations", 2)
    vars(gce.switches).update(switches)
    fails(*ENDLESS, *own_vms(gce, 1), "--patience", "2s", code=1, saying=saying)
    assert gce.vms == []
    assert not any(was_logged_into(vm) for vm in gce.history)
    assert iterations_done() == 2
    check_run_is_whole()


@pytest.mark.slow
def test_training_outlives_the_preemption_of_every_vm(gce, start):
    """The new VMs get the addresses of the old ones, with other host keys. Tokens expire too."""
    gce.switches.reuse_addresses = True
    began, iterations = time.monotonic(), 40
    command = ["train", "run", *TRAIN, "--iterations", iterations, "--json"]
    program = start(*command, *own_vms(gce, 2), "--spot")
    program.wait_for(lambda: len(gce.running) == 2 and iterations_done(), "an iteration")
    program.process.send_signal(signal.SIGSTOP)
    assert iterations_done() < iterations - 1
    addresses = {vm.external_address for vm in gce.vms}
    gce.preempt()
    gce.oauth.expire_tokens()
    program.process.send_signal(signal.SIGCONT)
    program.wait_for(lambda: addresses & {vm.external_address for vm in gce.vms}, "a new VM")
    program.finish()
    elapsed = time.monotonic() - began

    result = json.loads(program.stdout)
    assert result["weights_sha256"] == local_weights(iterations)
    assert (gce.vms, len(gce.history), gce.compute.most_vms) == ([], 4, 2)
    assert any(was_logged_into(vm) for vm in gce.history[2:])
    assert len(gce.oauth.grants) >= 2
    billed = sum(max(vm.deleted - vm.created, 60) for vm in gce.history)
    assert billed <= round(result["vm_hours"] * 3600, 3) <= 4 * max(elapsed, 60)


@pytest.mark.slow
def test_workers_follow_vms_that_come_go_and_move(gce, start):
    program = start(*ENDLESS, *workers(gce))
    program.wait_for(lambda: gce.calls, "a look for VMs")
    for change in [["create", 1]], [["stop"], ["start"]], [["delete"], ["create", 1]]:
        for words in change:
            run("cloud", *words, *place(gce))
        wait_for_progress(program)
    program.interrupt()
    assert len(gce.running) == 1
    check_run_is_whole()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_an_interrupted_run_deletes_its_vms(gce, start, stop):
    program = start(*ENDLESS, *own_vms(gce, 2))
    wait_for_progress(program)
    program.process.send_signal(stop)
    program.finish(130)
    assert (gce.vms, len(gce.history)) == ([], 2)
    check_run_is_whole()


def test_ctrl_c_deletes_vms_that_are_still_being_made(gce, start):
    gce.switches.operation_delay = 1
    program = start(*ENDLESS, *own_vms(gce, 2))
    program.wait_for(lambda: gce.vms, "an insert")
    program.interrupt()
    assert gce.vms == []


@pytest.mark.slow
@pytest.mark.parametrize("when", ["inserting", "training"])
def test_the_same_command_adopts_the_vms_of_a_killed_run(gce, start, when):
    gce.switches.operation_delay = 0.5
    program = start(*ENDLESS, *own_vms(gce, 2))
    program.wait_for(iterations_done if when == "training" else lambda: gce.vms, when)
    program.kill()
    assert gce.vms
    program = start(*ENDLESS, *own_vms(gce, 2))
    wait_for_progress(program)
    program.interrupt()
    assert (gce.vms, len(gce.history)) == ([], 2)
    check_run_is_whole()


def test_a_finished_run_makes_no_vm_and_deletes_those_left_behind(gce, start):
    program = start(*ENDLESS, *own_vms(gce, 1))
    wait_for_progress(program)
    program.kill()
    run("train", "run", *TRAIN, "--iterations", 1, *own_vms(gce, 1))
    assert (gce.vms, len(gce.history)) == ([], 1)


def test_a_second_manager_leaves_the_vms_of_the_first_alone(gce, start):
    program = start(*ENDLESS, *own_vms(gce, 1))
    wait_for_progress(program)
    fails(*ENDLESS, *own_vms(gce, 1), saying="another manager")
    assert len(gce.running) == len(gce.history) == 1
    program.interrupt()


def test_vms_that_cannot_be_deleted_are_reported(gce):
    gce.refuse("instances.delete", 403, "forbidden", times=100)
    fails(*GAMES, *own_vms(gce, 1), code=1, saying=["forbidden", "cloud delete"])


@pytest.mark.parametrize("kind", ["service_account_file", "user_file"])
def test_no_secret_is_shown_stored_or_sent_to_a_vm(gce, start, kind):
    program = start(*ENDLESS, *own_vms(gce, 1), "--credentials", getattr(gce, kind))
    seen = set()

    def watch_command_lines():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                seen.add(path.read_bytes())
        return iterations_done()

    program.wait_for(watch_command_lines, "an iteration")
    program.interrupt()
    assert any(b"--stdio" in line for line in seen)
    files = [*Path("run").rglob("*"), *gce.history[0].guest.home.rglob("*")]
    seen |= {path.read_bytes() for path in files if path.is_file()}
    texts = program.stdout, program.stderr, run("status", "run").stdout, repr(gce.calls)
    everything = b"".join(seen) + "".join(texts).encode()
    assert [secret for secret in gce.oauth.secrets() if secret.encode() in everything] == []
    assert "PRIVATE KEY" not in "".join(texts)


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_a_successor_works_before_its_vm_ends(gce, start):
    """The first VM is slow to go, which must not hold up the second one's successor."""
    gce.switches.shutdown_delay = 8
    program = start(*ENDLESS, *own_vms(gce, 2), "--max-lifetime", "36s")
    program.wait_for(lambda: len(gce.history) >= 4, "two successors")
    old, new = sorted(gce.history[:2], key=lambda vm: vm.deadline), gce.history[2:4]
    assert lifetimes(old) == [31, 36]
    for vm, successor in zip(old, new):
        program.wait_for(lambda it=successor: was_logged_into(it), "a login")
        assert successor.created < vm.deadline - 4
    program.wait_for(lambda: not set(old) & set(gce.vms), "the end of the first VMs")
    wait_for_progress(program)
    gce.switches.shutdown_delay = 0
    program.interrupt()
    assert gce.vms == []
    assert all(vm.created > new[0].created + 20 for vm in gce.history[4:]), "one successor each"


@pytest.mark.slow
def test_a_vm_that_is_slow_to_go_is_replaced_meanwhile(gce, start):
    gce.switches.shutdown_delay = 3600
    program = start(*ENDLESS, *own_vms(gce, 1))
    wait_for_progress(program)
    run("cloud", "stop", *place(gce))
    wait_for_progress(program)
    assert [vm in gce.running for vm in gce.vms] == [False, True]
    assert len(gce.calls_of("instances.delete")) == 1


@pytest.mark.slow
def test_late_host_keys_are_asked_for_within_their_quota(gce):
    gce.switches.host_key_delay = 2.5
    assert digest(*own_vms(gce, 1)) == digest()
    assert 2 < len(gce.history[0].key_queries) <= 7, "a query with each poll would make 25"
