"""With --on-fault lose, an engine's fault costs it one game."""

import json
import shlex
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAM, command_line, fails, is_running, page_data, run, run_json
from support.engines import engine_command, expect_engines_to_end, failures, flaky_engine

LOSE = ["--on-fault", "lose"]
KINDS = ["crash", "hang", "illegal", "resignation", "time"]


def check_counts(result, side):
    expected = failures()
    counts = Counter(kind for kind, _ in expected)
    other = "opponent" if side == "player" else "player"
    assert result["faults"][side] == {kind: counts[kind] for kind in KINDS}
    assert result["faults"][other] == dict.fromkeys(KINDS, 0)
    listed = result["faults"]["games"]
    assert {(it["kind"], it["moves"]) for it in listed} == expected
    for fault in listed:
        assert fault["name"] == "flaky"
        assert f"its standard error: about to fail by {fault['kind']} ?[2J" in fault["message"]
    return listed


@pytest.mark.slow
def test_a_thousand_games_with_two_percent_of_faults():
    match = ["duel", "greedy", "--games", 1000, *LOSE]
    engine = flaky_engine(2, "crash,hang,illegal,resignation", ",timeout=3s")
    result = run_json(*match, engine, "--out", "flaky.txt")
    listed = check_counts(result, "opponent")
    assert result["complete"] and result["games"] == 1000 and 10 <= len(listed) <= 30
    assert {it["kind"] for it in listed} == set(KINDS[:4])

    # All other games are those of a sound engine, and each fault is a win for its opponent.
    sound = run_json(*match, flaky_engine(0, "crash"), "--out", "sound.jsonl")
    run("convert", "sound.jsonl", "sound.txt")
    ours, theirs = (Path(f"{it}.txt").read_text().splitlines() for it in ("flaky", "sound"))
    lost = {it["game"] - 1 for it in listed}
    assert {i for i in range(1000) if ours[i] != theirs[i]} == lost
    games = [json.loads(line) for line in Path("sound.jsonl").read_text().splitlines()]
    won_anyway = sum(games[i]["result"] * (-1) ** i > 0 for i in lost)
    assert result["wins"] == sound["wins"] + len(lost) - won_anyway


@pytest.mark.threads
def test_faults_are_counted_for_the_first_player_too():
    engine = flaky_engine(30, "crash,illegal,resignation")
    match = ["duel", engine, "greedy", "--games", 30, *LOSE, "--store", "store"]
    result = run_json(*match)
    listed = check_counts(result, "player")
    assert result["losses"] >= len(listed) >= 4
    Path("failures").unlink()
    assert run_json(*match)["faults"] == result["faults"]
    text = run(*match).stdout
    assert f"faults       {len(listed)} (" in text and " by A, 0 by B" in text
    assert f"game {listed[0]['game']}, after {listed[0]['moves']}: 'flaky' " in text
    assert not Path("failures").exists()


def test_a_late_move_is_a_loss_on_time():
    engine = flaky_engine(25, "time", ",tc=2")
    result = run_json("duel", engine, "greedy", "--games", 4, *LOSE)
    assert len(check_counts(result, "player")) == result["faults"]["player"]["time"] >= 1
    assert result["player_seconds_given"] == 8 and result["opponent_seconds_given"] is None
    assert result["player_seconds"] >= 2


def test_a_match_that_a_fault_has_stopped_goes_on_with_its_games():
    match = ["duel", flaky_engine(15, "crash"), "greedy", "--games", 30, "--worker", "threads:1"]
    fails(*match, "--store", "store", code=1, saying=["crashed", "--on-fault lose"])
    resumed = run(*match, "--store", "store", *LOSE)
    assert "games are already stored" in resumed.stderr
    assert run_json(*match, *LOSE)["digest"] in resumed.stdout


def test_a_tournament_outlives_a_crash():
    players = [flaky_engine(20, "crash"), "greedy", "random"]
    result = run_json("tournament", *players, "--games", 20, *LOSE)
    assert result["complete"]
    crashes = sum(it["faults"]["player"]["crash"] for it in result["matches"])
    assert crashes == len(Path("failures").read_text().splitlines()) > 0


@pytest.mark.parametrize("answer", ["exit 3", "printf '= a1\\n\\n'", "printf '= resign\\n\\n'"])
@pytest.mark.parametrize(
    ("games", "threads", "saying"), [(1000, 1, "10 games in a row"), (12, 4, "in all 12 games")]
)
def test_an_engine_that_always_fails_ends_the_match(answer, games, threads, saying):
    engine = "gtp:" + engine_command(f"genmove*) {answer} ;; *) printf '=\\n\\n' ;;")
    options = ["--games", games, "--worker", f"threads:{threads}", *LOSE]
    result = run("duel", engine, "greedy", *options, code=1)
    assert saying in result.stderr or (threads > 1 and "in a row" in result.stderr)
    expect_engines_to_end()


def test_a_mended_engine_does_not_keep_the_losses_of_a_broken_one():
    Path("engine").write_text(
        "while read -r line; do case $line in gen*) exit ;; esac; echo =; echo; done"
    )
    match = ["duel", "gtp:sh engine", "random", "--games", 20, *LOSE, "--store", "store"]
    run(*match, "--worker", "threads:1", code=1)
    Path("engine").write_text(f"exec {shlex.join(command_line('gtp', 'greedy'))}")
    result = run_json(*match)
    assert result["faults"]["games"] == []
    assert result["digest"] == run_json("duel", "greedy", "random", "--games", 20)["digest"]


@pytest.mark.parametrize(("threads", "saying"), [(1, "in a row"), (12, "games on exec:")])
def test_an_engine_that_is_broken_on_one_host_leaves_no_losses(threads, saying):
    sound = shlex.join(command_line("gtp", "greedy"))
    Path("engine").write_text(
        f'[ -n "$BROKEN" ] || exec {sound}\n'
        "while read -r line; do case $line in gen*) exit ;; esac; echo =; echo; done"
    )
    worker = command_line("worker", "--stdio", "--threads", threads, "--allow-engine", "sh")
    match = ["duel", "gtp:sh engine", "greedy", *LOSE, "--store", "store", "--games"]
    run(*match, 10)
    broken = "exec:" + shlex.join(["env", "BROKEN=1", *worker])
    result = fails(*match, 30, "--worker", broken, "--json", code=1, saying="exec:")
    assert saying in result.stderr or "in a row" in result.stderr
    assert json.loads(result.stdout)["faults"]["games"][0]["worker"].startswith("exec:env BROKEN=1")
    resumed = run_json(*match, 30)
    assert resumed["faults"]["games"] == [] and resumed["score"] == 0.5


@pytest.mark.parametrize("games", [12, 200])
def test_two_engines_that_always_fail_end_the_match(games):
    players = flaky_engine(100, "crash"), flaky_engine(100, "illegal").replace("=flaky", "=other")
    options = ["--games", games, "--worker", "threads:1", *LOSE]
    fails("duel", *players, *options, code=1, saying="an engine has failed in")


def test_a_crash_at_the_start_costs_one_game():
    sound = shlex.join(command_line("gtp", "greedy"))
    Path("engine").write_text(f"mkdir tried && exit 3; exec {sound}")
    options = ["--games", 4, "--worker", "threads:1", *LOSE]
    (fault,) = run_json("duel", "random", "gtp:sh engine", *options)["faults"]["games"]
    assert (fault["game"], fault["kind"], fault["name"]) == (1, "crash", "gtp:sh engine")
    assert "before answering 'boardsize 8'" in fault["message"]
    fails("duel", "random", "gtp:false", *LOSE, code=None, saying="10 games in a row")


def test_tuning_moves_away_from_values_with_which_an_engine_cannot_start():
    engine = f"gtp:{shlex.quote(str(PROGRAM))} gtp minimax,depth={{d}}"
    options = ["--games", 48, "--closing-games", 2, "--size", 4, *LOSE]
    result = run_json("tune", engine, "--vary", "d=0:3:1", *options)
    assert result["faulty_games"] > 0 and result["best"]["d"] >= 1


def test_an_engine_may_resign_every_game():
    result = run_json("duel", flaky_engine(100, "resignation"), "greedy", "--games", 12, *LOSE)
    assert result["losses"] == result["faults"]["player"]["resignation"] == 12
    assert result["mean_margin"] == -64


def test_an_engine_that_cannot_start_is_never_scored():
    fails("duel", "gtp:/no/such/engine", "greedy", *LOSE, saying="cannot start")
    assert not list(Path().glob("*.partial*"))


def waiting_engine():
    """It says when it has been asked for a move, and gives none while the file `wait` is there."""
    Path("wait").touch()
    Path("gate").write_text(
        "while read -r line; do case $line in gen*) touch asked;\n"
        'while [ -e wait ]; do sleep 0.02; done ;; esac; echo "$line"; done |\n'
        f"{shlex.join(command_line('gtp', 'greedy'))}\n"
    )
    return "sh gate"


@pytest.mark.parametrize("options", [[], LOSE], ids=["stop", "lose"])
def test_a_game_is_played_again_if_we_were_stopped_past_the_clock(start, options):
    match = ["random", "--size", 4, "--games", 2, "--worker", "threads:1", *options]
    duel = start("duel", f"gtp,tc=2:{waiting_engine()}", *match, "--json")
    duel.wait_for(Path("asked").exists, "a request")
    duel.process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    Path("wait").unlink()
    duel.process.send_signal(signal.SIGCONT)
    duel.finish()
    assert json.loads(duel.stdout)["digest"] == run_json("duel", "greedy", *match)["digest"]


def test_a_shutdown_that_ends_the_engine_first_is_no_fault(start):
    engine = engine_command("genmove*) echo $$ >>asked; kill -TERM $$ ;; *) printf '=\\n\\n' ;;")
    duel = start("duel", f"gtp:{engine}", "random", *LOSE, "--worker", "threads:1", "--json")
    duel.wait_for(lambda: Path("asked").exists() and Path("asked").read_text(), "a request")
    duel.wait_for(lambda: not is_running(Path("asked").read_text().split()[0]), "its end")
    duel.process.send_signal(signal.SIGTERM)
    duel.finish(130)
    assert "after 0 of 100 games" in duel.stderr


def test_a_mistyped_newcomer_leaves_a_tournaments_page_its_ratings():
    match = ["--games", 10, "--store", "store"]
    run("tournament", "greedy", "random", *match)
    fails("tournament", "greedy", "random", "gtp:/no/such/engine", *match, saying="cannot start")
    ratings = page_data("store")["ratings"]
    assert [(it["name"], it["anchor"]) for it in ratings] == [("greedy", True), ("random", False)]
