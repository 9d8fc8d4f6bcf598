"""`flipfarm tune`."""

import contextlib
import shlex
import sqlite3
from pathlib import Path

import pytest

from support import PROGRAM, fails, page_data, run, run_json
from support.faults import faulty, honest_after

SHORT = ["--games", 16, "--closing-games", 4]
TWO = ["--vary", "cpuct=0.1:5", "--vary", "exact=0:8", "--closing-games", 20]


@pytest.fixture
def net(made_once):
    """A run on 6x6, as ./run."""
    options = ["--size", 6, "--iterations", 3, "--games", 500, "--eval-every", 0]
    Path("run").symlink_to(made_once("tuned-run", lambda path: run("train", path, *options)))


def essence(result):
    return result["best"], result["path"], result["player"], result["match"]["digest"]


def openings_in(file):
    """The first eight moves of its games."""
    return {line[:16] for line in Path(file).read_text().splitlines()}


def stored_games(folder):
    with contextlib.suppress(sqlite3.Error):
        uri = f"file:{folder}/matches.sqlite?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as ledger:
            return ledger.execute("SELECT count(*) FROM games").fetchone()[0]
    return 0


@pytest.mark.no_sanitizer
def test_from_a_bad_cpuct_it_wins_its_closing_match(short_run):
    result = run_json("tune", f"{short_run},cpuct=8", "--vary", "cpuct=0.1:10", "--games", 600)
    assert result["start"] == result["path"][0]["values"] == {"cpuct": 8}
    assert 0.2 < result["best"]["cpuct"] < 2
    assert result["path"][-1]["games"] == result["games"] == 600
    match = result["match"]
    assert (match["player"], match["opponent"]) == (result["player"], f"{short_run},cpuct=8")
    assert match["games"] == 200
    assert match["elo_low"] > 100


def test_a_killed_tuning_resumes_to_the_result_of_any_farm(net, start):
    command = ["tune", "run,sims=8", *TWO, "--games", 1200]
    whole = run_json(*command, "--worker", "threads:1")
    for games in (100, 500):
        tuning = start(*command, "--store", "store", "--worker", "threads:1")
        tuning.wait_for(lambda games=games: stored_games("store") > games, "some games")
        tuning.kill()
        assert games == 500 or stored_games("store") < 1200
    elsewhere = ["--worker", "threads:3", "--worker", f"exec:{PROGRAM} worker --stdio"]
    assert essence(run_json(*command, "--store", "store", *elsewhere)) == essence(whole)
    assert stored_games("store") == 1220


def test_a_store_extends_and_keeps_to_its_options(net):
    command = ["tune", "run,sims=4", *TWO]
    run(*command, "--games", 50, "--store", "store")
    longer = run(*command, "--games", 100, "--store", "store")
    assert "50 games were already stored" in longer.stderr
    assert longer.stdout == run(*command, "--games", 100).stdout
    other = ["tune", "run,sims=4", "--games", 100, "--closing-games", 20, "--store", "store"]
    advice = fails(*other, "--vary", "cpuct=1:2", saying="other options").stderr
    assert run(*other, *advice.split("go on with")[1].split()).stdout == longer.stdout
    fails("tune", "run,sims=5", *TWO, "--store", "store", saying="player 2 is run,sims=4, not")
    fails("duel", "run", "run", "--store", "store", saying="the command is tune")
    assert page_data("store")["matches"][0]["games"] == 20
    assert run_json("export", "store", "--out", "games.pgn")["games"] == 20


def test_a_store_keeps_its_net_while_the_run_trains_on():
    options = ["--size", 4, "--games", 30, "--eval-every", 0]
    command = ["tune", "run", "--vary", "fpu=0:1", *SHORT, "--store", "store"]
    run("train", "run", *options, "--iterations", 1)
    first = run(*command)
    run("train", "run", "--iterations", 2)
    again = run(*command)
    assert "'run' is run@1 here" in again.stderr
    assert again.stdout == first.stdout


def test_a_caught_worker_s_steps_are_played_again():
    command = ["tune", "minimax,depth=1", "--vary", "depth=1:3", "--size", 6, "--games", 200]
    liar = [*faulty("wrong-then-illegal:12"), "--audit-every", 0, *honest_after("harmed")]
    assert essence(run_json(*command, *liar)) == essence(run_json(*command))


def test_ctrl_c_gives_the_values_so_far(net, start):
    tuning = start("tune", "run,sims=400", *TWO, "--games", 4000, "--store", "store")
    tuning.wait_for(lambda: stored_games("store") > 80, "some games")
    tuning.interrupt()
    assert "unfinished" in tuning.stdout
    assert "run,sims=400,cpuct=" in tuning.stdout
    assert "run the same command again" in tuning.stderr


def test_the_printed_player_is_the_one_of_the_closing_match(net):
    Path("two.txt").write_text("c2b2\nc2d2\n")
    options = ["--openings", "two.txt", *SHORT]
    typed = 'run, fpu=0.5,name="a, b",sims=6'
    result = run("tune", typed, "--vary", "fpu=0:1", "--vary", "sims=2.0:9", *options)
    assert "the closing match has 2 games, not 4" in result.stderr
    [name] = shlex.split(result.stdout.split("\nplayer")[1])
    tuned = run_json("tune", typed, "--vary", "fpu=0:1", "--vary", "sims=2.0:9", *options)
    assert tuned["start"] == {"fpu": 0.5, "sims": 6}
    assert all(isinstance(point["values"]["sims"], int) for point in tuned["path"])
    assert name == "run,fpu={fpu},sims={sims}".format(**tuned["best"])
    again = run_json("duel", name, typed, "--openings", "two.txt", "--games", 2)
    assert again["digest"] == tuned["match"]["digest"]


def test_the_closing_match_has_openings_of_its_own():
    options = ["--vary", "depth=1:2", "--games", 80, "--closing-games", 20, "--store", "store"]
    run("tune", "minimax,depth=1", *options)
    run("export", "store", "--out", "closing.txt")
    # Each step's games are exported by putting it in the place of the closing match.
    steps = set()
    for number in range(1, 11):
        with contextlib.closing(sqlite3.connect("store/matches.sqlite")) as ledger, ledger:
            ledger.execute("UPDATE matches SET job = ?", [f"step {number}"])
        run("export", "store", "--out", "step.txt")
        steps |= openings_in("step.txt")
    assert len(steps) == 40
    assert len(openings_in("closing.txt") - steps) == 10


def scripted_engine():
    """It is strongest with an argument near 14."""
    Path("engine").write_text(
        "off=$(( $1 > 14 ? $1 - 14 : 14 - $1 ))\n"
        f"exec {PROGRAM} gtp minimax,depth=$(( off > 8 ? 1 : 4 - off / 3 )) --size 6\n"
    )
    return "gtp:sh engine {level}"


@pytest.mark.slow
def test_an_engine_s_option_is_tuned():
    options = ["--vary", "level=0:24:5", "--size", 6, "--games", 600, "--closing-games", 60]
    result = run_json("tune", scripted_engine(), *options)
    assert 12 <= result["best"]["level"] <= 16
    assert result["player"] == f"gtp:sh engine {result['best']['level']}"
    assert result["match"]["opponent"] == "gtp:sh engine 5"
    assert result["match"]["elo_low"] > 0


def test_an_nboard_engine_is_sent_its_values():
    Path("engine").write_text(f"tee -a log | {PROGRAM} nboard greedy\n")
    typed = "nboard,name='a:b',init='set contempt 3',init=\"set c {c}\":1:sh engine"
    ranges = ["--vary", "contempt=0:9", "--vary", "width=1.0:2", "--vary", "c=-4:0"]
    result = run_json("tune", typed, *ranges, *SHORT, "--worker", "threads:1")
    assert result["start"] == {"contempt": 3, "width": 1.5, "c": -2}
    name = 'nboard,init=\'set contempt {contempt}\',init="set c {c}",init="set width {width}"'
    assert result["player"] == name.format(**result["best"]) + ":1:sh engine"
    log = Path("log").read_text()
    assert "set contempt 3\nset c -2\nset width 1.5\n" in log
    assert "set width 1.7\n" in log
    assert "{" not in log
    run("duel", result["player"], "greedy", "--games", 2)


def test_faults_lose_games_but_a_broken_engine_ends_the_tuning():
    options = ["--vary", "x=0:9:5", "--size", 6, "--games", 64, "--closing-games", 4]
    command = ["tune", "gtp:sh engine {x}", *options, "--store", "store"]
    broken = "while read -r it; do case $it in genmove*) echo no licence >&2; exit 1;; esac\n"
    broken += 'printf "=\\n\\n"; done\n'
    Path("engine").write_text(broken)
    fails(*command, code=1, saying="no licence")
    fails(*command, "--on-fault", "lose", code=1, saying=["each of the last 40", "no licence"])
    assert stored_games("store") == 0
    Path("engine").write_text(f"[ $1 -lt 6 ] && exec {PROGRAM} gtp greedy --size 6\n{broken}")
    result = run_json(*command, "--on-fault", "lose")
    assert result["faulty_games"] > 0
    assert result["path"][-1]["values"]["x"] < 5


@pytest.mark.parametrize(
    ("player", "ranges", "message"),
    [
        ("run", "", "say what to tune"),
        ("run", "cpuct", "expected NAME=LOW:HIGH"),
        ("run", "cpuct=1:2:3:4", "expected NAME=LOW:HIGH"),
        ("run", "cpuct=a:2", "not 'a'"),
        ("run", "cpuct=2:2", "LOW must be less than HIGH"),
        ("run", "cpuct=1:2 cpuct=2:3", "names cpuct twice"),
        ("run", "cpuct=1:200", "from 0 to 100"),
        ("run", "cpuctt=1:2", "did you mean cpuct?"),
        ("run", "root=0:1", "no such number"),
        ("run", "exact=0.5:4", "a whole number"),
        ("run", "gap-cost=4:9", "is for alpha-beta"),
        ("run,time=1s", "gap-cost=4:9 fpu=0:1", "is for alpha-beta"),
        ("run", "noise-share=0:1", "no effect in a match"),
        ("run", "gumbel-scale=0:1", "root=gumbel"),
        ("run", "leaf-exact=0:8", "exact=2 or more"),
        ("gtp:engine", "level=1:9", "write {level} where"),
        ("gtp:engine {a b}", "a;b=1:9", "a name has"),
    ],
)
def test_bad_ranges_are_refused_before_a_store_is_made(net, player, ranges, message):
    fails(
        "tune", player, *(f"--vary={it}" for it in ranges.split()), "--store", "s", saying=message
    )
    assert not Path("s").exists()
