"""A worker in another process runs an outside engine only if its owner allowed that."""

import shlex
from pathlib import Path

import pytest

from support import PROGRAM, command_line, fails, run_json

WORKERS = [command_line("worker"), [str(PROGRAM.with_name("flipfarm-worker"))]]
MATCH = ("random", "--size", 4, "--games", 4)


def worker(*allowed, program=WORKERS[0]):
    options = [f"--allow-engine={name}" for name in allowed]
    return "--worker", "exec:" + shlex.join([*program, "--stdio", "--threads", "1", *options])


@pytest.fixture
def engine():
    """A program with an awkward name, which leaves the file `ran` behind."""
    path = Path("it's;$HOME").resolve()
    mark = shlex.quote(str(Path("ran").resolve()))
    path.write_text(f'#!/bin/sh\ntouch {mark}\nexec {shlex.quote(str(PROGRAM))} gtp "$@"\n')
    path.chmod(0o755)
    return str(path)


def duel(engine):
    return "duel", "gtp:" + shlex.join([engine, "greedy"]), *MATCH


@pytest.mark.parametrize("program", WORKERS, ids=["flipfarm", "static"])
def test_only_the_exact_program_is_allowed(engine, program):
    near_misses = [engine[:-1], engine + "x", Path(engine).name, "greedy", engine + " greedy"]
    for allowed in [], near_misses:
        saying = ["exec:", f"may not run the outside engine '{engine}'", "--allow-engine"]
        fails(*duel(engine), *worker(*allowed, program=program), saying=saying)
    assert not Path("ran").exists()
    result = run_json(*duel(engine), *worker("one", engine, "two", program=program))
    assert result["digest"] == run_json("duel", "greedy", *MATCH)["digest"]
    assert Path("ran").exists()


def test_both_players_are_checked(engine):
    fails("duel", duel(engine)[1], "gtp:cat", *worker(engine), saying="outside engine 'cat'")
    assert not Path("ran").exists()


def test_the_others_play_what_one_worker_refuses(start):
    # The engine gets going only after the refusal, so that the match cannot end before it.
    script = 'until [ -e go ]; do sleep 0.05; done; exec "$0" gtp greedy'
    player = "gtp:" + shlex.join(["sh", "-c", script, str(PROGRAM)])
    match = start("duel", player, "random", "--games", 40, *worker(), *worker("sh"))
    match.wait_for(lambda: "may not run" in match.stderr, "the refusal")
    Path("go").touch()
    match.finish()


def test_an_ssh_host_needs_it_in_its_address(rig, engine):
    url = rig.add_host().url(threads=1)
    fails(*duel(engine), "--worker", url, *rig.options, saying=[url, "?allow-engine="])
    assert not Path("ran").exists()
    url += f"&allow-engine=one&allow-engine={engine}&allow-engine=two"
    assert run_json(*duel(engine), "--worker", url, *rig.options)["games"] == 4
