"""selfplay, evaluate and duel."""

import math
import resource
from pathlib import Path

import pytest

from support import fails, run, run_json

DUEL = ("duel", "minimax,depth=1", "greedy")
FASTEST = "simd" if "avx2" in Path("/proc/cpuinfo").read_text() else "auto"
OPENINGS = ["f5d6c3", "f5f6e6", "f5f4e3"]


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    """A 6x6 run, in a folder whose name looks like an iteration and a setting."""
    folder = tmp_path_factory.mktemp("nets") / "run@1,sims=2"
    result = run_json("train", folder, "--size", 6, "--iterations", 1, "--games", 32, "--sims", 8)
    return folder, Path(result["weights"])


def lines_of(name):
    return Path(name).read_text().splitlines()


@pytest.mark.parametrize("command", [("selfplay",), ("duel", "minimax,depth=1")])
def test_one_digest_for_all_threads_and_evaluators(small_run, command):
    job = (*command, f"{small_run[0]},sims=4", "--games", 20)
    setups = [(1, FASTEST), (2, FASTEST), (7, FASTEST), (2, "blas"), (7, "reference")]
    digests = {
        run_json(*job, "--worker", f"threads:{threads}", "--evaluator", evaluator)["digest"]
        for threads, evaluator in setups
    }
    assert len(digests) == 1
    assert run_json(*job, "--seed", 2)["digest"] not in digests


def test_selfplay_counts_its_work_and_writes_its_games(small_run):
    job = ("selfplay", f"{small_run[1]},sims=8", "--worker", "threads:1", "--worker", "threads:2")
    result = run_json(*job, "--games", 30, "--out", "all.txt")
    assert (result["games"], result["size"]) == (30, 6)
    assert 0 < result["simulations"] <= 30 * 32 * 8
    assert 0 < result["evaluations"] <= 30 * 32 * 9
    assert [worker["name"] for worker in result["workers"]] == ["threads:1", "threads:2"]
    assert sum(worker["games"] for worker in result["workers"]) == 30
    assert len(set(lines_of("all.txt"))) == 30
    run(*job, "--games", 5, "--out", "first.txt")
    assert lines_of("first.txt") == lines_of("all.txt")[:5]


def test_selfplay_without_exploration_repeats_one_game():
    run("selfplay", "greedy", "--opening-share", 0, "--random-share", 0, "--out", "games.txt")
    assert len(lines_of("games.txt")) == 100
    assert len(set(lines_of("games.txt"))) == 1


def test_a_run_its_iteration_and_its_file_are_one_player(small_run):
    folder, weights = small_run
    names = (folder, f"{folder}@1", weights)
    assert len({run_json("selfplay", f"{n},sims=4", "--games", 4)["digest"] for n in names}) == 1
    fails("selfplay", f"{folder}@99", saying="99")


def test_a_player_scores_exactly_half_against_itself(small_run):
    for player in ("greedy", f"{small_run[0]},sims=8"):
        result = run_json("duel", player, player, "--games", 100, "--out", "games.txt")
        assert (result["score"], result["elo"], result["mean_margin"]) == (0.5, 0, 0)
        assert result["pentanomial"] == [0, 0, 50, 0, 0]
        assert result["distinct_games"] == result["openings"] == 50
        games = lines_of("games.txt")
        assert games[0::2] == games[1::2]


def test_a_duel_plays_distinct_openings_with_both_colours():
    result = run_json(*DUEL, "--games", 100, "--out", "ab.txt")
    swapped = run_json("duel", DUEL[2], DUEL[1], "--games", 100, "--out", "ba.txt")
    games = lines_of("ab.txt")
    assert games[0::2] == lines_of("ba.txt")[1::2]
    assert games[1::2] == lines_of("ba.txt")[0::2]
    # The openings have eight moves.
    assert [game[:16] for game in games[0::2]] == [game[:16] for game in games[1::2]]
    assert len({game[:16] for game in games}) == 50
    assert result["distinct_games"] == len(set(games))
    assert (result["wins"], result["draws"]) == (swapped["losses"], swapped["draws"])
    assert result["wins"] + result["draws"] + result["losses"] == result["games"] == 100
    assert result["score"] == (result["wins"] + result["draws"] / 2) / 100 > 0.5
    assert result["elo"] == pytest.approx(-400 * math.log10(1 / result["score"] - 1))
    assert result["elo_low"] < result["elo"] < result["elo_high"]
    assert f"{result['score']:.1%} ({result['wins']} won" in run(*DUEL).stdout


def test_the_elo_of_a_sweep_is_null():
    result = run_json("duel", "minimax,depth=3,exact=8", "random", "--games", 4)
    assert (result["wins"], result["elo"], result["elo_high"]) == (4, None, None)
    assert math.isfinite(result["elo_low"])


def test_too_few_openings_and_odd_games_are_pointed_out():
    Path("book.txt").write_text("\n".join(OPENINGS))
    result = run(*DUEL, "--openings", "book.txt", "--games", 11, "--out", "games.txt")
    assert "is odd; playing 12" in result.stderr
    assert "book.txt has only 3" in result.stderr
    assert "12 (6 distinct) from 3 openings" in result.stdout
    assert sorted(game[:6] for game in lines_of("games.txt")) == sorted(OPENINGS * 4)


def test_evaluate_is_one_duel_for_each_opponent():
    options = ("--games", 10, "--size", 4)
    matches = run_json("evaluate", "perfect", *options)["matches"]
    assert [match["opponent"] for match in matches] == ["random", "greedy", "minimax"]
    for match in matches:
        duel = run_json("duel", "perfect", match["opponent"], *options)
        assert match.keys() == duel.keys()
        assert (match["digest"], match["score"]) == (duel["digest"], duel["score"])
        assert match["score"] >= 0.5
        assert sum(worker["games"] for worker in match["workers"]) == 10
    table = run("evaluate", "perfect", "--against", "greedy", *options).stdout.splitlines()
    assert len(table) == 3
    assert table[2].split()[0] == f"{matches[1]['score']:.1%}"


def test_a_clock_is_outside_the_promise_of_repeats(small_run):
    result = run_json("duel", f"{small_run[0]},time=1ms", "greedy", "--games", 2)
    assert (result["games"], result["repeatable"]) == (2, False)


@pytest.mark.parametrize(
    ("player", "saying"),
    [
        ("gready", "did you mean 'greedy'?"),
        ("missing.safetensors,sims=4", "no such run or file"),
        ("minimax,depth=99", "depth: expected a whole number from 1 to 10"),
        ("minimax,sims=4", "this player takes depth="),
        ("minimax,depth=1,depth=2", "set twice"),
        ("minimax,depth", "write depth=VALUE"),
        ("minimax,exact=60", "exact: expected"),
        ("perfect", "--size 4"),
        ("gtp: ", "the command is missing"),
        (".", "player '.'"),
    ],
)
def test_bad_players(player, saying):
    fails("duel", "random", player, saying=saying)
    fails("selfplay", player, saying=saying)


def test_bad_weights(small_run):
    folder, weights = small_run
    fails("duel", folder, "random", "--size", 8, saying="plays on 6x6, but --size is 8")
    fails("selfplay", f"{folder},sims=4,time=1s", saying="keep one")
    header = b'{"x":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    Path("foreign.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + b"\0")
    Path("cut.safetensors").write_bytes(weights.read_bytes()[:-100])
    Path("text.safetensors").write_text("not weights\n")
    for name in ("foreign", "cut", "text"):
        fails("evaluate", f"{name}.safetensors", saying=f"{name}.safetensors")


def test_an_illegal_opening_is_named_and_the_old_output_stays():
    Path("book.txt").write_text("f5d6\nf5a1\n")
    Path("games.txt").write_text("old")
    fails(*DUEL, "--openings", "book.txt", "--out", "games.txt", saying=["book.txt:2", "a1"])
    assert Path("games.txt").read_text() == "old"


@pytest.mark.parametrize("out", ["missing/games.txt", ".", "games.obf", "games.json"])
def test_a_bad_output_is_refused_before_any_game(out):
    fails("selfplay", "minimax,depth=10", "--games", 10**8, "--out", out, saying=out[-4:])


def test_games_can_go_to_a_redirected_standard_output():
    Path("log.txt").write_text("old\n")
    with Path("log.txt").open("a") as log:
        run(*DUEL, "--games", 2, "--out", "/dev/stdout", "--json", stdout=log)
    old, _, game, result = lines_of("log.txt")
    assert (old, game.isalnum(), result[0]) == ("old", True, "{")


def test_a_full_disk_keeps_the_old_output_and_the_result():
    assert "score" in fails(*DUEL, "--out", "/dev/full", code=1, saying="No space left").stdout
    Path("games.txt").write_text("old")
    fails(
        *DUEL,
        *("--out", "games.txt"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        code=1,
        saying="cannot write games.txt: File too large",
    )
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
