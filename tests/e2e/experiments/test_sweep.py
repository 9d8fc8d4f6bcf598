"""`sweep`: ordinary runs, side by side on one farm, and rated on one scale."""

import contextlib
import itertools
import json
import shutil
import signal
import sqlite3
from pathlib import Path

import pytest

from support import fails, page_data, redis_server, run, run_json
from support.cloud_jobs import iterations_done, own_vms
from support.faults import WORKER, faulty, honest_after
from support.power_cuts import after_each_cut
from support.ssh_jobs import on
from support.trainers import COUNTING

RUN = ["--size", 4, "--games", 30, "--exact", 4, "--batch", 32, "--eval-every", 0]
RUN += ["--net", "pattern", "--trainer-threads", 1]
SMALL = [*RUN, "--rating-games", 20]
SWEEP = [*SMALL, "--vary", "sims=2,8", "--vary", "learners=1,2", "--seeds", 2, "--iterations", 3]
PAIR = [*SMALL, "--vary", "sims=2,8", "--seeds", 1, "--iterations", 2]


def runs_of(result):
    return {Path(it["folder"]).name: it for variant in result["variants"] for it in variant["runs"]}


def essence(result):
    """All of a result but times, folders and workers."""
    varying = {"seconds", "cpu_seconds", "folder", "zero"}
    text = json.dumps({key: result[key] for key in ("scale", "variants")})
    return json.loads(text, object_hook=lambda it: {k: it[k] for k in it.keys() - varying})


def query(ledger, sql):
    with contextlib.closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def games_played(result):
    return sum(worker["games"] for worker in result["workers"])


@pytest.fixture
def reference(made_once):
    """The result of SWEEP on this machine's threads."""
    made = made_once(
        "sweep", lambda path: path.write_text(json.dumps(run_json("sweep", "ref", *SWEEP)))
    )
    return json.loads(made.read_text())


@pytest.mark.threads
def test_each_run_is_what_train_alone_gives(reference):
    variants = reference["variants"]
    assert sorted((it["settings"]["sims"], it["settings"]["learners"]) for it in variants) == [
        (2, 1), (2, 2), (8, 1), (8, 2)
    ]  # fmt: skip
    assert [it["elo"] for it in variants] == sorted((it["elo"] for it in variants), reverse=True)
    assert len({round(it["elo"]) for it in variants}) == 4
    assert runs_of(reference)["sims-2_learners-1_seed-1"]["elo"] == 0
    for variant in variants:
        assert variant["elo_low"] < variant["elo"] < variant["elo_high"]
        assert variant["elo"] == pytest.approx(sum(it["elo"] for it in variant["runs"]) / 2)
        assert [it["seed"] for it in variant["runs"]] == [1, 2]
        own = variant["runs"][1]
        assert [it["games"] for it in own["curve"]] == [30, 60, 90]
        options = [f"--{name}={value}" for name, value in variant["settings"].items()]
        alone = run_json(
            "train", own["folder"] + "-alone", *RUN, *options, "--seed=2", "--iterations=3"
        )
        assert own["weights_sha256"] == alone["weights_sha256"]


@pytest.mark.slow
def test_a_recipe_that_learns_nothing_is_shown_to_be_weaker():
    options = [
        "--size",
        6,
        "--net",
        "pattern",
        "--games",
        200,
        "--iterations",
        2,
        "--eval-every",
        0,
    ]
    result = run_json(
        "sweep", "sweep", *options, "--vary", "learning-rate=1e-9,default", "--rating-games", 100
    )
    best, idle = result["variants"]
    assert best["settings"] == {"learning-rate": 0.001} and best["against_best"] is None
    assert idle["against_best"]["elo"] == pytest.approx(idle["elo"] - best["elo"])
    assert idle["against_best"]["elo_high"] < 0


@pytest.mark.threads
def test_other_workers_and_fewer_at_once_give_the_same_result(reference):
    workers = ["--worker", f"exec:{WORKER}", "--worker", "threads:1"]
    result = run_json("sweep", "sweep", *SWEEP, *workers, "--at-once", 3)
    assert essence(result) == essence(reference)
    assert all(worker["games"] > 0 for worker in result["workers"])
    # Each ledger has the workers under numbers of its own.
    sql = "SELECT DISTINCT name FROM games LEFT JOIN workers ON id = worker"
    for ledger in Path("sweep").glob("*/ledger.sqlite"):
        assert {name for (name,) in query(ledger, sql)} <= {workers[1], workers[3]}


@pytest.mark.slow
def test_an_ssh_host_and_a_pool_give_the_same_result(reference, rig, start, tmp_path):
    (tmp_path / "redis").mkdir()
    with redis_server.Server(tmp_path / "redis") as redis:
        start("worker", "--redis", redis.url(), "--threads", 1)
        workers = [*on(rig, rig.add_host()), "--worker", redis.url()]
        result = run_json("sweep", "sweep", *SWEEP, *workers)
    assert essence(result) == essence(reference)
    assert sum(worker["games"] > 0 for worker in result["workers"]) == 2


@pytest.mark.slow
def test_rented_vms_are_planned_and_billed_for_the_whole_sweep(gce):
    vms = [*own_vms(gce, 1), "--price", 1]
    plan = run_json("sweep", "sweep", "--vary", "lag=0,1", "--time", "5m", *vms, "--dry-run")
    assert (plan["seconds"], plan["cost"]) == (6 * 300, 0.5)
    fails("sweep", "sweep", *PAIR, *vms, "--budget", 0.001, saying="does not pay for")
    assert not Path("sweep").exists()
    result = run_json("sweep", "sweep", *PAIR, *vms, "--budget", 1)
    assert essence(result) == essence(run_json("sweep", "local", *PAIR))
    assert 0 < result["cost"] < result["budget"] == 1
    again = run_json("sweep", "sweep", *vms)
    assert (again["cost"], again["workers"]) == (result["cost"], [])


def rated_matches():
    with contextlib.suppress(sqlite3.Error):
        sql = "SELECT count(*) FROM rating_matches WHERE pairs0 + pairs1 + pairs2 + pairs3 + pairs4"
        return query("sweep/sweep.sqlite", sql)[0][0]
    return 0


def test_a_killed_sweep_resumes_to_the_same_result(reference, start):
    moments = [
        lambda: Path("sweep/sims-2_learners-2_seed-1").exists(),
        lambda: iterations_done("sweep/sims-8_learners-1_seed-1") >= 1,
        lambda: iterations_done("sweep/sims-2_learners-1_seed-2") >= 2,
        lambda: rated_matches() >= 5,
        lambda: rated_matches() >= 35,
    ]
    for moment in moments:
        program = start("sweep", "sweep", *SWEEP, "--worker", "threads:1")
        program.wait_for(moment, "the moment to kill it")
        program.kill()
        assert program.process.returncode == -signal.SIGKILL
    assert essence(run_json("sweep", "sweep")) == essence(reference)


@pytest.mark.threads
def test_ctrl_c_stops_a_sweep_that_can_be_watched_meanwhile(start):
    options = ["--vary=lag=0,1,2", "--seeds=1", "--at-once=2", "--iterations=99999"]
    program = start("sweep", "sweep", *SMALL, *options)
    program.wait_for(
        lambda: min(iterations_done(f"sweep/lag-{lag}_seed-1") for lag in (0, 1)) > 0, "both runs"
    )
    fails("sweep", "sweep", saying="in use by another manager")
    states = [it["state"] for it in run_json("status", "sweep")["runs"]]
    assert states == ["training", "training", "waiting"]
    program.process.send_signal(signal.SIGSTOP)
    runs = runs_of(page_data("sweep"))
    program.process.send_signal(signal.SIGCONT)
    assert [it["finished"] for it in runs.values()] == [False, False]
    program.interrupt()
    assert "run the same command again" in program.stderr
    assert run("status", "sweep").stdout.count("unfinished") == 3


@pytest.mark.slow
@pytest.mark.no_sanitizer
def test_a_sweep_resumes_after_power_cuts():
    options = [*SMALL, "--vary=sims=2,8", "--seeds=1", "--iterations=1", "--worker=threads:1"]
    options += ["--at-once=1"]
    expected = essence(run_json("sweep", "unbroken", *options))
    Path("disk").mkdir()
    cuts = after_each_cut(Path("disk"), "sweep", "disk/sweep", *options)
    for _ in itertools.islice(cuts, 0, None, 7):
        assert essence(run_json("sweep", "disk/sweep", *options)) == expected


def test_only_what_is_new_is_trained_and_rated():
    def grow(*options):
        matches = query("sweep/sweep.sqlite", "SELECT * FROM rating_matches")
        dates = {it: query(it, "SELECT * FROM dates") for it in Path("sweep").glob("*/*.sqlite")}
        result = run_json("sweep", "sweep", *options)
        now = query("sweep/sweep.sqlite", "SELECT * FROM rating_matches")
        assert now[: len(matches)] == matches
        for ledger, rows in dates.items():
            assert query(ledger, "SELECT * FROM dates")[: len(rows)] == rows
        rating_games = sum(2 * sum(row[5:]) for row in now[len(matches) :])
        return len(runs_of(result)), games_played(result) - rating_games, rating_games > 0

    run("sweep", "sweep", *PAIR)
    assert grow() == (2, 0, False)
    assert grow("--vary", "sims=2,4,8") == (3, 60, True)
    assert grow("--seeds", 2) == (6, 3 * 60, True)
    assert grow("--iterations", 3) == (6, 6 * 30, True)
    assert grow("--rating-games", 40) == (6, 0, True)
    # The runs of --sims 4 are those with the default --uses.
    assert grow("--sims", 4, "--vary", "uses=1.5,3") == (4, 2 * 90, True)
    assert "4 earlier runs are not among" in run("sweep", "sweep").stderr


@pytest.mark.parametrize(
    "jobs", [pytest.param(10, marks=pytest.mark.threads), pytest.param(40, marks=pytest.mark.slow)]
)
def test_a_caught_workers_games_are_played_again_in_every_run(jobs):
    """The worker is caught when the first runs have ended, or in the second round of ratings."""
    options = [*SMALL, "--vary=sims=2,8", "--seeds=2", "--iterations=4", "--at-once=2"]
    cheat = faulty(f"wrong-then-illegal:{jobs}")
    result = run_json(
        "sweep", "sweep", *options, *cheat, *honest_after("harmed"), "--audit-every=0"
    )
    assert essence(result) == essence(run_json("sweep", "honest", *options))
    status = run_json("status", "sweep/sims-2_seed-1")
    assert status["caught_workers"] == [cheat[1]]
    assert (status["iterations_to_replay"], status["affected_iterations"]) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["wrong-games", "wrong-changes"])
def test_a_worker_that_a_later_command_catches_loses_its_earlier_work(fault):
    options = [*SMALL, "--vary=sims=2,8", "--seeds=1", "--learners=2"]
    run("sweep", "sweep", *options, "--iterations=2", *faulty(fault), "--audit-every=0")
    fails("sweep", "sweep", "--iterations=3", *faulty(fault), saying="no worker is left", code=1)
    result = runs_of(run_json("sweep", "sweep"))
    honest = runs_of(run_json("sweep", "honest", *options, "--iterations=3"))
    for name, it in honest.items():
        assert result[name]["weights_sha256"] == it["weights_sha256"]


def test_time_is_each_runs_own():
    options = [*SMALL, "--vary", "sims=2,8", "--seeds", 1, "--time", "0.2s"]
    assert "2 runs, 1 at a time" in run("sweep", "here", *options).stderr
    assert "2 runs, 2 at a time" in run("sweep", "away", *options, f"--worker=exec:{WORKER}").stderr
    sql = "SELECT max(elapsed), sum(play_seconds + train_seconds), max(seconds) FROM iterations"
    for ledger in Path("away").glob("*/ledger.sqlite"):
        [(elapsed, own, longest)] = query(ledger, sql)
        assert elapsed == pytest.approx(own) and elapsed == pytest.approx(0.2, abs=longest)


def test_lags_under_a_time_limit_train_one_at_a_time():
    options = [*SMALL, "--vary=lag=0,1", "--seeds=1", "--time=0.01s", f"--worker=exec:{WORKER}"]
    assert "2 runs, 1 at a time" in run("sweep", "alone", *options).stderr
    assert "--lag gives earns no time" in run("sweep", "both", *options, "--at-once=2").stderr


def test_a_lone_run_has_all_the_trainers_cores():
    def announcement(at_once):
        options = ["--size=4", "--games=10", "--iterations=1", "--eval-every=0", "--seeds=1"]
        lines = run("sweep", f"at-{at_once}", *options, "--at-once", at_once).stderr.splitlines()
        return next(line for line in lines if "--trainer-threads" in line)

    assert announcement(64) == announcement(1)


def test_repeated_rating_games_are_not_played_or_counted():
    options = [*RUN, "--vary=sims=2,8", "--seeds=1", "--iterations=1", "--rating-games=100"]
    result = run_json("sweep", "sweep", *options)
    assert result["scale"]["games"] == 100
    assert essence(run_json("sweep", "sweep", "--rating-games", 10000)) == essence(result)
    records = query("sweep/sweep.sqlite", "SELECT count(*) FROM games")
    assert records == [(100,)]


@pytest.mark.parametrize("sims, games", [("8,2", 100), ("2,8", 50)])
def test_games_that_two_sweeps_share_count_once(sims, games):
    options = [*RUN, "--seeds=1", "--iterations=1"]
    first = run_json("sweep", "first", *options, "--vary=sims=2,8", "--rating-games=100")
    run("sweep", "second", *options, f"--vary=sims={sims}", f"--rating-games={games}")
    for _ in range(2):
        both = page_data("first", "second", "--store=ratings", "--worker=exec:false")
        assert both["scale"] == first["scale"]
        elos = [{run["elo"] for run in runs_of(it).values()} for it in (both, first)]
        assert elos[0] == elos[1]


def test_a_store_of_ratings_takes_the_matches_that_a_sweep_has_gained():
    options = [*RUN, "--seeds=1", "--iterations=1", "--vary=sims=2,8"]
    for games in 10, 100:
        scale = run_json("sweep", "sweep", *options, f"--rating-games={games}")["scale"]
        assert page_data("sweep", "--store=ratings", "--worker=exec:false")["scale"] == scale


def test_a_shared_setting_comes_back_after_it_was_varied():
    first = [*SMALL, "--iterations=2", "--seeds=1", "--sims=4", "--vary=uses=1,2"]
    result = essence(run_json("sweep", "sweep", *first))
    varied = run_json("sweep", "sweep", "--vary=sims=4,default")
    assert {it["settings"]["sims"] for it in varied["variants"]} == {4, None}
    run("sweep", "sweep", "--vary=time=0.01s,0.02s")
    run("sweep", "sweep")
    for options in (["--vary=uses=1,2"], first):
        again = run_json("sweep", "sweep", *options)
        assert essence(again) == result and games_played(again) == 0


def test_a_run_serves_whether_its_limit_is_varied_or_shared():
    def folders(*options):
        return sorted(runs_of(run_json("sweep", "sweep", *options)))

    both = folders(*SMALL, "--seeds=1", "--vary=iterations=1,2")
    fails("sweep", "sweep", "--vary=sims=2,4", saying="add --iterations or --time")
    assert folders("--iterations=2") == both[1:]
    assert folders("--vary=iterations=1,2") == both
    assert folders("--vary=iterations=1,4") == [both[0], "iterations-4_seed-1"]
    assert folders("--iterations=3") == both[1:]
    assert [iterations_done(f"sweep/{name}") for name in both] == [1, 3]


def test_variants_with_the_same_weights_are_pointed_out():
    options = [*SMALL, "--seeds=1", "--iterations=1", "--vary=root=gumbel,puct"]
    output = run("sweep", "sweep", *options, "--vary=noise-share=0,0.9").stdout
    [caveat] = [line for line in output.splitlines() if "same weights" in line]
    assert caveat.startswith("root=gumbel noise-share=0 and root=gumbel noise-share=0.9 end with")


def test_housekeeping_tells_variants_apart_only_as_an_axis():
    run("train", "one", *RUN, "--iterations=1", "--seed=2", "--keep=3")
    run("train", "two", *RUN, "--iterations=1", "--seed=3", "--keep-games", "--eval-games=2")
    result = page_data("one", "two", "--rating-games=10")
    assert (result["varied"], len(result["variants"])) == ([], 1)
    run("sweep", "sweep", *SMALL, "--iterations=1", "--seeds=1", "--vary=keep=3,16")
    variants = page_data("one", "two", "sweep")["variants"]
    assert {it["name"]: len(it["runs"]) for it in variants} == {"keep=3": 2, "keep=16": 2}


def test_a_run_that_diverges_is_rated_by_its_last_good_net():
    options = [*SMALL, "--net", "resnet:1x16", "--seeds", 1, "--iterations", 2]
    result = run("sweep", "sweep", *options, "--vary", "learning-rate=0.001,1e9")
    assert "training diverged" in result.stderr
    assert "learning-rate-1e9_seed-1 diverged in iteration 1" in result.stdout
    assert "With one seed, an interval holds only the luck of the games" in result.stdout
    again = run("sweep", "sweep", "--worker", "exec:false")
    assert again.stdout == result.stdout and "training" not in again.stderr
    assert [it["state"] for it in run_json("status", "sweep")["runs"]] == ["finished", "diverged"]
    runs = runs_of(page_data("sweep"))
    assert [runs[name]["diverged_in"] for name in sorted(runs)] == [None, 1]


def test_a_sweep_from_a_net_keeps_to_that_net():
    run("train", "base", *RUN, "--iterations", 1)
    result = run_json("sweep", "sweep", *PAIR, "--from", "base")
    alone = run_json("train", "alone", *RUN, "--sims", 8, "--iterations", 2, "--from", "base")
    assert runs_of(result)["sims-8_seed-1"]["weights_sha256"] == alone["weights_sha256"]
    later = run_json(
        "train", "later", *RUN, "--sims=8", "--iterations=2", "--from=base", "--seed=2"
    )
    run("train", "base", "--iterations", 2)
    [copy] = Path("sweep/starts").iterdir()
    copy.unlink()
    fails("sweep", "sweep", "--seeds", 2, saying=f"nets/000000.safetensors, to {copy}")
    shutil.copy("sweep/sims-2_seed-1/nets/000000.safetensors", copy)
    result = run_json("sweep", "sweep", "--seeds", 2)
    assert runs_of(result)["sims-8_seed-2"]["weights_sha256"] == later["weights_sha256"]
    shutil.rmtree("base")
    assert len(runs_of(run_json("sweep", "sweep", "--seeds", 3, "--from", "base"))) == 6


def test_an_outside_trainer_and_a_value_with_a_comma():
    options = ["--size=4", "--games=10", "--iterations=1", "--eval-every=0", "--rating-games=10"]
    options += ["--promotion-games=4", "--vary", r"promotion-sprt=default,0\,5", "--seeds=1"]
    result = run_json("sweep", "sweep", *options, *COUNTING)
    assert {it["settings"]["promotion-sprt"] for it in result["variants"]} == {None, "0,5"}
    assert result["shared_settings"]["net"].startswith("resnet")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--vary", "sims"], "expected NAME=A,B,C"),
        (["--vary", "simms=1,2"], "'simms' is not a setting"),
        (["--vary", "sims=1,x"], "sims: expected a whole number"),
        (["--vary", "sims=1,"], "a value is empty"),
        (["--vary", "lag=0,default"], "would be the same run"),
        (["--vary", "seed=1,2"], "--seeds N"),
        (["--vary", "size=4,6"], "cannot play each other"),
        (["--vary", "sims=1,2", "--vary", "sims=3"], "varied twice"),
        (["--vary", "sims=1,2", "--sims", 3], "--sims is given too"),
        (["--vary", "sims=1,2,3", "--seeds", 40], "1 to 100 runs"),
        (["--vary", "net=pattern,nothing"], "--net"),
        (["--vary", "learners=1,2", "--net", "resnet"], "a resnet has one trainer"),
        (["--vary", "from=default,missing"], "--from"),
        (["--vary", "sharpness=0.3,1"], "only in matches; try its values with `flipfarm tune`"),
        (["--vary", "noise-share=0,0.5"], "noise-share has no effect without --root puct"),
        (["--vary", "target-sigma=0.1,1"], "no effect on a pattern2 net"),
        (["--vary", "gumbel-moves=2,4", "--root", "puct"], "no effect with --root puct"),
        (["--vary", "most-sims=16,32", "--vary", "sims=2,8"], "no effect with --sims"),
        (["--worker", "nothing"], "unknown kind of worker"),
    ],
)
def test_a_mistake_leaves_no_folder(options, saying):
    fails("sweep", "sweep", *options, saying=saying)
    assert not Path("sweep").exists()


def test_what_would_spoil_the_comparison_is_refused():
    before = essence(run_json("sweep", "sweep", *PAIR))
    fails("sweep", "sweep", "--games", 31, saying="--games is 30, not 31")
    fails("sweep", "sweep", "--iterations", 1, "--seeds", 2, saying="trained past that limit")
    fails("sweep", "sweep/sims-2_seed-1", saying="holds other files and no sweep")
    fails("train", "sweep", saying="holds other files and no run")
    assert essence(run_json("sweep", "sweep")) == before
    run("train", "sweep/sims-2_seed-1", "--sims", 3)
    fails("sweep", "sweep", saying="--sims was changed outside the sweep")
    shutil.move("sweep/sims-2_seed-1", "moved")
    assert essence(run_json("sweep", "sweep")) == before
