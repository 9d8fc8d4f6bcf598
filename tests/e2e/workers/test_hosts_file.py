"""Real SSH hosts come and go as the file of --hosts changes."""

import shlex
import time
from pathlib import Path

import pytest

from support import run_json
from support.faults import TRAIN, faulty
from support.ssh_jobs import play

ENDLESS = ("train", "run", *TRAIN, "--time", "1h", "--hosts", "hosts")


def save(*lines):
    Path("hosts").write_text("".join(f"{line}\n" for line in lines))


def await_states(program, states):
    """The workers by name, once they are in these states and the ready ones have played."""

    def check():
        time.sleep(0.2)  # a run posts its workers only once a second
        workers = {it["name"]: it for it in run_json("status", "run")["workers"]}
        have_played = all(it["games"] for it in workers.values() if it["state"] == "ready")
        return have_played and {k: it["state"] for k, it in workers.items()} == states and workers

    program.wait_for(lambda: any(Path("run/nets").glob("*[1-9].safetensors")), "an iteration")
    return program.wait_for(check, states)


@pytest.mark.threads
def test_hosts_join_leave_change_and_return(rig, start):
    steady, leaving, changing, joining = (rig.add_host() for _ in range(4))
    urls = [host.url(threads=1) for host in (steady, leaving, changing, joining)]
    changed = changing.url(threads=2)
    save(*urls[:3])
    program = start(*ENDLESS, *rig.options)
    await_states(program, dict.fromkeys(urls[:3], "ready"))

    save(urls[3], changed, urls[0])
    states = dict.fromkeys([*urls, changed], "ready") | dict.fromkeys(urls[1:3], "removed")
    before = await_states(program, states)
    assert before[changed]["threads"] == 2
    assert f"worker {urls[1]} is removed" in program.stderr
    assert f"worker {urls[3]} is added" in program.stderr
    program.wait_for(lambda: not leaving.processes(), "the end of the removed worker")
    program.wait_for(lambda: len(changing.workers()) == 1, "the end of the changed worker")

    save(urls[1], urls[3], changed, urls[0])
    after = await_states(program, states | {urls[1]: "ready"})
    assert [it["failures"] for it in after.values()] == [0] * 5
    assert [host.logins for host in rig.hosts] == [1, 2, 2, 1]
    program.interrupt()
    result = run_json("status", "run")
    near = run_json("train", "near", *TRAIN, "--iterations", result["iterations"])
    assert result["weights_sha256"] == near["weights_sha256"]


def test_a_refused_host_may_return_but_not_a_caught_one(rig, start):
    steady, stranger = rig.add_host(), rig.add_host(known=False)
    liar = rig.add_host()
    command = faulty("illegal")[1].removeprefix("exec:")
    # This host reads the launch script, and then runs a program of its own.
    skip = 'while read -r line && [ "$line" != \'main "$@"\' ]; do :; done'
    liar.set_login(f"{skip}; echo {shlex.quote('@flipfarm starting')}; exec {command}")
    urls = [host.url(threads=1) for host in (steady, stranger, liar)]
    save(*urls)
    program = start(*ENDLESS, "--worker", urls[0], *rig.options)
    await_states(program, dict(zip(urls, ["ready", "set aside", "set aside"])))

    save(liar.url(threads=2))
    await_states(program, dict(zip(urls, ["ready", "removed", "set aside"])))
    with rig.known_hosts.open("a") as file:
        file.write(stranger.known_hosts_line)
    save(*urls[1:])
    await_states(program, dict(zip(urls, ["ready", "ready", "set aside"])))
    assert program.stderr.count("stays disabled") == 2
    assert (steady.logins, liar.logins) == (1, 1)


def test_a_pipe_lists_hosts(rig):
    url = rig.add_host().url(threads=1)
    workers = play("--hosts", "/dev/stdin", *rig.options, input=f"{url}\n")
    assert [worker["name"] for worker in workers] == [url]
