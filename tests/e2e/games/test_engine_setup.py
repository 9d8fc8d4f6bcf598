"""The settings dir=, init=, files= and name= of outside engines."""

import os
import shlex
from pathlib import Path

import pytest

from support import PROGRAM, command_line, fails, run, run_json
from support.cloud_jobs import own_vms
from support.engines import engine_command

MATCH = ["random", "--size", 4, "--games", 4]
SHIPPED = "gtp,dir=my engine,files=bin,files=data/player:bin/engine"


@pytest.fixture
def folder():
    """An engine that plays as data/player says, and lists the files that it sees."""
    folder = Path("my engine").resolve()
    for name in "bin", "data":
        (folder / name).mkdir(parents=True)
    seen = shlex.quote(str(Path("seen").resolve()))
    (folder / "bin/engine").write_text(
        f"#!/bin/sh\n{{ pwd; find . -type f | sort; }} >{seen}.$$; mv {seen}.$$ {seen}\n"
        f'exec {shlex.quote(str(PROGRAM))} gtp "$(cat data/player)"\n'
    )
    (folder / "bin/engine").chmod(0o755)
    for name in "data/player", "data/unnamed", "bin/.secret":
        (folder / name).write_text("greedy")
    return folder


def exec_worker(*allowed):
    options = [f"--allow-engine={name}" for name in allowed]
    program = PROGRAM.with_name("flipfarm-worker")
    return "--worker", "exec:" + shlex.join([str(program), "--stdio", "--threads", "2", *options])


def check_plays_as(player, engine, *options):
    digest = run_json("duel", engine, *MATCH, *options)["digest"]
    assert digest == run_json("duel", player, *MATCH)["digest"]
    where, *files = Path("seen").read_text().splitlines()
    return Path(where), files


def test_an_engine_runs_in_its_folder(folder):
    assert check_plays_as("greedy", "gtp,dir=my engine:bin/engine")[0] == folder
    fails("duel", "gtp,dir=elsewhere:cat", *MATCH, saying="cannot start 'cat' in elsewhere")


def test_a_folder_is_part_of_the_permission(folder):
    for program in "./bin/engine", str(folder / "bin/engine"):
        engine, permit = f"gtp,dir={folder}:{shlex.quote(program)}", f"dir={folder}:{program}"
        fails("duel", engine, *MATCH, *exec_worker(program), saying=f"engine '{permit}'")
        assert not Path("seen").exists()
    check_plays_as("greedy", engine, *exec_worker(permit))


def test_a_store_among_the_files_is_not_one_of_them(folder):
    match = ["duel", "gtp,dir=my engine,files=.:bin/engine", *MATCH, "--store", folder / "store"]
    run(*match)
    assert "4 games are already stored" in run(*match).stderr


@pytest.mark.parametrize(
    "engine", [SHIPPED, "gtp,dir=my engine:bin/engine --book=data/player"], ids=["files", "dir"]
)
def test_the_games_do_not_overwrite_an_engines_file(folder, engine):
    fails("duel", engine, *MATCH, "--out", folder / "data/player", saying="an engine's files")
    assert (folder / "data/player").read_text() == "greedy"


def test_a_store_refuses_two_names_for_one_engine(folder):
    twins = [f"gtp,name={name},dir=my engine:bin/engine" for name in ("old", "new")]
    fails("tournament", *twins, *MATCH, "--store", "store", saying="'old' and 'new' have the same")
    run("tournament", *twins, *MATCH)
    run("duel", *twins, *MATCH[1:], "--store", "store")


@pytest.mark.threads
def test_only_the_named_files_are_shipped_and_they_are_removed(folder):
    for workers in ["--worker", "threads:3"], exec_worker("shipped:bin/engine"):
        where, files = check_plays_as("greedy", SHIPPED, *workers)
        assert files == ["./bin/engine", "./data/player"]
        assert where != folder and not where.exists()


def test_shipping_needs_its_own_permission(folder):
    allowed = exec_worker("bin/engine", f"{folder}/bin/engine", "my engine/bin/engine")
    fails("duel", SHIPPED, *MATCH, *allowed, saying="'shipped:bin/engine'")
    assert not Path("seen").exists()


def test_a_host_needs_no_install_and_gets_a_rebuilt_engine(rig, folder):
    url = rig.add_host().url(threads=1) + "&allow-engine=shipped:bin/engine"
    check_plays_as("greedy", SHIPPED, "--worker", url, *rig.options)
    (folder / "data/player").write_text("minimax")
    check_plays_as("minimax", SHIPPED, "--worker", url, *rig.options)
    url += f"&allow-engine=dir={folder}:bin/engine"
    check_plays_as("minimax", f"gtp,dir={folder}:bin/engine", "--worker", url, *rig.options)


def test_vms_run_the_engines_that_their_address_allows(gce, folder):
    worker, url, *rest = own_vms(gce, 1)
    fails("duel", SHIPPED, *MATCH, worker, url, *rest, saying="may not run")
    check_plays_as("greedy", SHIPPED, worker, f"{url}&allow-engine=shipped:bin/engine", *rest)


def test_a_store_notices_a_rebuilt_engine_but_not_a_moved_one(folder):
    options = [*MATCH, "--store", "store"]
    run("duel", SHIPPED, *options)
    folder = folder.rename("moved")
    os.utime(folder / "bin/engine", (0, 0))
    moved = SHIPPED.replace("my engine", "moved")
    assert "4 games are already stored" in run("duel", moved, *options).stderr
    (folder / "data/player").write_text("minimax")
    fails("duel", moved, *options, saying="stored games")


def test_what_a_killed_command_leaves_is_removed_by_the_next(folder, start, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path("temporary").resolve()))

    def begin():
        Path("seen").unlink(missing_ok=True)
        match = start("duel", SHIPPED, "random", "--games", 20000, "--worker", "threads:1")
        match.wait_for(Path("seen").exists, "the engine")
        where = Path(Path("seen").read_text().splitlines()[0])
        os.utime(where, (0, 0))
        return match, where

    (killed, left), (_, in_use) = begin(), begin()
    killed.kill()
    assert left.exists()
    check_plays_as("greedy", SHIPPED)
    assert list(Path("temporary").resolve().iterdir()) == [in_use]


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ("files=missing", "cannot read ./missing"),
        ("files=/bin/cat", "dir="),
        ("files=a/../../b", "not a path within"),
        ("files=pipe", "neither a file nor a folder"),
        ("files=loop", "in a circle"),
        ("files=huge", "256 MiB"),
        ("init=", "one command"),
        ("init='a\nb'", "on one line"),
        ("init=" + "a" * 1100, "1023 bytes"),
        ("init='open", "quote is not closed"),
        ("name=a\x1b[2J", "control character"),
        ("name=", "1 to 100 bytes"),
        ("name=a,name=b", "set twice"),
        ("tc=1,time=1s", "both set the budget"),
    ],
)
def test_bad_settings_are_refused(settings, saying):
    os.mkfifo("pipe")
    Path("loop").mkdir()
    Path("loop/again").symlink_to(".")
    with Path("huge").open("w") as huge:
        huge.truncate(300 << 20)
    fails("duel", f"gtp,{settings}:cat", "random", saying=saying)


def test_commands_are_sent_at_the_start():
    engine = engine_command("genmove*) exit ;; bad*) printf '? no\\n\\n' ;; *) printf '=\\n\\n' ;;")
    match = ["random", "--worker", "threads:1"]
    run("duel", f"gtp,init=set level 3,init='load a,b:c':{engine}", *match, code=1)
    assert Path("log").read_text().startswith("boardsize 8\nset level 3\nload a,b:c\nclear_board\n")
    fails("duel", f"gtp,init=bad 1:{engine}", *match, saying="refused 'bad 1'")

    Path("log").unlink()
    engine = engine_command("ping*) echo pong ${line#ping} ;; go) exit ;;")
    run("duel", f"nboard,init=set contempt 2:4:{engine}", *match, code=1)
    assert Path("log").read_text().startswith("nboard 2\nset depth 4\nset contempt 2\nping")


def test_names_stand_in_results_and_files():
    engine = "gtp,name='New: v2, fast':" + shlex.join(command_line("gtp", "greedy"))
    result = run_json("duel", engine, "random,name=Old one", "--games", 2, "--out", "games.pgn")
    assert (result["player"], result["opponent"]) == ("New: v2, fast", "Old one")
    assert '[Black "New: v2, fast"]\n[White "Old one"]' in Path("games.pgn").read_text()
