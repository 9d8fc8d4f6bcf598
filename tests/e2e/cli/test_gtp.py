"""The GTP server, and matches against engines that speak GTP."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support import command_line, fails, run, run_json
from support.engines import BLACK_MUST_PASS, engine_command, expect_engines_to_end


def replies(*arguments, commands):
    output = run("gtp", *arguments, input="\n".join(commands)).stdout
    return [reply.strip() for reply in output.split("\n\n")[:-1]]


def served(player):
    return "gtp:" + shlex.join(command_line("gtp", player))


def fake_engine(on_genmove, settings="", name="Fake"):
    cases = f"genmove*) {on_genmove} ;;\nname) printf '= {name}\\n\\n' ;;\n"
    cases += "time*) printf '? unknown\\n\\n' ;;\n*) printf '=\\n\\n' ;;"
    return f"gtp{settings}:{engine_command(cases)}"


def test_perfect_play_on_4x4_is_a_win_for_white():
    commands = ["boardsize 8", *["genmove b", "genmove w"] * 12, "9 final_score"]
    answers = replies("perfect", "--size", 4, commands=commands)
    assert (answers[0], answers[-1]) == ("? unacceptable size", "=9 W+10")


def test_every_listed_command_is_known():
    names = replies("random", commands=["list_commands"])[0].removeprefix("= ").split("\n")
    assert {"genmove", "play", "boardsize", "clear_board", "komi", "quit"} <= set(names)
    assert set(replies("random", commands=[f"known_command {name}" for name in names])) == {
        "= true"
    }


def test_gives_no_move_after_a_position_that_it_refused():
    commands = ["loadsgf game.sgf", "genmove b", "clear_board", "genmove b"]
    assert [reply[0] for reply in replies("greedy", commands=commands)] == ["?", "?", "=", "="]


def test_goes_on_after_a_huge_line_and_stops_at_quit():
    answers = replies("random", commands=["x" * 1_000_000, "name", "quit", "name"])
    assert answers == ["? line too long", "= flipfarm", "="]


def test_answers_at_once_and_stops_on_ctrl_c(start):
    server = start("gtp", "greedy", stdin=subprocess.PIPE, bufsize=0)
    with server.process.stdin as commands:
        commands.write(b"name\n")
        server.wait_for(lambda: server.stdout == "= flipfarm\n\n", "the answer")
        server.interrupt()


def test_refuses_players_that_it_cannot_serve():
    fails("gtp", "gtp:cat", saying="an engine already")
    fails("gtp", "perfect", saying="--size 4")


@pytest.mark.threads
@pytest.mark.parametrize("size", [4, 6, 8])
def test_a_served_player_plays_the_same_games(size):
    match = ["greedy", "--size", size, "--games", 8, "--worker", "threads:2"]
    direct = run_json("duel", "minimax,depth=2,exact=6", *match)
    assert run_json("duel", served("minimax,depth=2,exact=6"), *match)["digest"] == direct["digest"]


def test_a_served_net_plays_on_its_own_size_only():
    run("train", "run", "--size", 4, "--iterations", 1, "--games", 16, "--sims", 4)
    match = ["random", "--games", 4, "--size"]
    assert run_json("duel", served("run,sims=8"), *match, 4)["games"] == 4
    fails("duel", served("run"), *match, 6, saying="does not play on 6x6")


def test_grhino_plays_through_passes_with_both_colours(grhino):
    Path("openings.txt").write_text(BLACK_MUST_PASS + "\n")
    result = run_json("duel", grhino(1), grhino(1), "--games", 2, "--openings", "openings.txt")
    assert result["games"] == 2


def test_grhino_beats_random(grhino):
    result = run_json("duel", grhino(1), "random", "--games", 20)
    assert result["games"] == 20
    assert result["score"] >= 0.75


def test_grhino_refuses_small_boards(grhino):
    fails("duel", "random", grhino(1), "--size", 6, saying="does not play on 6x6")


def test_an_engine_that_cannot_start_is_bad_input():
    fails("duel", "random", "gtp:./missing -l 3", saying="cannot start './missing'")
    fails("duel", "random", "gtp:sh 'open", saying="quote is not closed")
    timeout = {**os.environ, "FLIPFARM_ENGINE_TIMEOUT": "soon"}
    fails("duel", "random", "gtp:cat", env=timeout, saying="FLIPFARM_ENGINE_TIMEOUT")


def test_no_shell_runs_the_command():
    fails("duel", "random", "gtp:echo $HOME; touch made", saying=["not GTP", "$HOME; touch made"])
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("on_genmove", "saying"),
    [
        ("echo out of memory >&2; exit 3", ["crashed", "code 3", "out of memory"]),
        ("printf '= d4\\n\\n'", ["illegal move d4"]),
        ("printf '= resign\\n\\n'", ["resigned"]),
        ("echo thinking >&2; wait", ["hung", "within 1s", "thinking"]),
    ],
    ids=["crash", "illegal", "resign", "hang"],
)
def test_a_faulty_engine_fails_the_match(on_genmove, saying):
    timeout = {**os.environ, "FLIPFARM_ENGINE_TIMEOUT": "1s" if "hung" in saying else ""}
    match = ["duel", "random", fake_engine(on_genmove), "--games", 2]
    assert fails(*match, code=1, env=timeout, saying=saying).stdout == ""
    expect_engines_to_end()


def test_a_fault_names_its_game_from_1_and_the_moves_so_far():
    Path("openings.txt").write_text("f5d6c3\n")
    match = ["duel", "random", fake_engine("exit"), "--openings", "openings.txt"]
    fails(*match, "--worker", "threads:1", code=1, saying="game 1: after f5d6c3: the engine")


@pytest.mark.threads
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_engine_outlives_the_match(start, number, code):
    duel = start("duel", "random", fake_engine("touch asked; wait"), "--worker", "threads:2")
    duel.wait_for(Path("asked").exists, "the engine was asked to move")
    duel.process.send_signal(number)
    duel.finish(code)
    expect_engines_to_end()


def test_the_clock_is_enforced_even_if_the_engine_does_not_know_it():
    engine = fake_engine("echo deep >&2; wait", ",time=1s,grace=0.1s")
    match = ["duel", "random", engine, "--games", 2, "--worker", "threads:1"]
    fails(*match, code=1, saying=["overran its clock", "within 1s and a grace of 0.1s", "deep"])
    assert "time_settings 0 1 1\ntime_left white 1 1\ngenmove white\n" in Path("log").read_text()
    expect_engines_to_end()


@pytest.mark.parametrize(("name", "main_time"), [("Edax", 7), ("GTP GRhino", 0)])
def test_only_edax_gets_its_time_for_a_move_as_main_time(name, main_time):
    match = ["duel", "random", fake_engine("exit", ",time=7s", name), "--worker", "threads:1"]
    fails(*match, code=1, saying="crashed")
    assert f"time_settings {main_time} 7 1\ntime_left white 7 1\n" in Path("log").read_text()


def test_grhino_plays_on_a_clock(grhino):
    engine = grhino(1).replace("gtp:", "gtp,time=60s:")
    assert run_json("duel", engine, "random", "--games", 2)["games"] == 2


def test_a_remote_worker_keeps_its_lease_until_the_timeout():
    worker = shlex.join(command_line("worker", "--stdio", "--threads", 1, "--allow-engine", "sh"))
    match = ["duel", "random", fake_engine("wait", ",timeout=5s"), "--games", 2]
    options = ["--worker", f"exec:{worker}", "--lease", "3s"]
    result = fails(*match, *options, code=1, saying=["hung", "within 5s"])
    assert "no progress" not in result.stderr
    expect_engines_to_end()
