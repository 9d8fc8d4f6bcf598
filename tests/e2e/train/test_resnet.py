"""The residual net, wherever the pattern net works."""

import shlex
from pathlib import Path

import pytest

from support import PROGRAM, fails, need, redis_server, run, run_json, train_until_it_beats

QUICK = ["--games", 8, "--sims", 4, "--exact", 4, "--batch", 40, "--eval-every", 0]
SMALL = ["--size", 4, "--net", "resnet:1x16", *QUICK]


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resnet")
    run("train", folder, *SMALL, "--iterations", 2)
    return folder


@pytest.mark.parametrize("size", [4, 6, 8])
def test_every_size_trains_and_plays_the_same_games_with_every_evaluator(size):
    run("train", "run", "--size", size, "--net", "resnet:1x16", *QUICK, "--iterations", 1)
    job = ["selfplay", "run,sims=2", "--games", 5, "--evaluator"]
    assert len({run_json(*job, it)["digest"] for it in ("auto", "blas", "reference")}) == 1


@pytest.mark.threads
def test_threads_and_resuming_change_no_weight(net):
    run("train", "run", *SMALL, "--iterations", 1, "--trainer-threads", 1)
    result = run_json("train", "run", "--iterations", 2, "--trainer-threads", 5)
    assert result["weights_sha256"] == run_json("status", net)["weights_sha256"]


def test_it_plays_on_every_kind_of_worker(net, rig, start, tmp_path_factory):
    need(redis_server.is_available(), "the package redis-server is not installed")
    job = ["selfplay", f"{net},sims=4", "--games", 20]
    digest = run_json(*job)["digest"]
    program = shlex.quote(str(PROGRAM.with_name("flipfarm-worker")))
    with redis_server.Server(tmp_path_factory.mktemp("redis"), "") as redis:
        start("worker", "--redis", redis.url(), "--threads", 1)
        for worker in f"exec:{program} --stdio", rig.add_host().url(threads=1), redis.url():
            assert run_json(*job, "--worker", worker, *rig.options)["digest"] == digest


def test_it_duels_a_pattern_net(net):
    run("train", "pattern", "--size", 4, *QUICK, "--iterations", 1)
    duel = ["duel", f"{net},sims=4", "pattern,sims=4", "--games", 8]
    result = run_json(*duel)
    assert result["wins"] + result["draws"] + result["losses"] == 8
    assert run_json(*duel, "--evaluator", "reference")["digest"] == result["digest"]


def test_thinking_time_goes_to_the_net_that_took_it():
    for folder, name in ("slow", "resnet:2x64"), ("quick", "pattern"):
        run("train", folder, "--size", 4, "--net", name, *QUICK, "--iterations", 1)
    players = [f"{it},sims=4,exact=0" for it in ("slow", "quick")]
    result = run_json("duel", *players, "--games", 8, "--evaluator", "reference")
    assert result["player_seconds"] > 2 * result["opponent_seconds"]  # 100 times the arithmetic


def test_the_name_is_stored_in_full_and_sets_the_games_of_an_iteration():
    start = ["train", "run", "--size", 4, "--sims", 1, "--uses", 0.1, "--eval-every", 0]
    result = run_json(*start, "--net", "resnet", "--iterations", 1)
    assert (result["settings"]["net"], result["games"]) == ("resnet:4x32", 100)
    for name in "resnet", "ResNet:4X32":
        run("train", "run", "--net", name)
    fails("train", "run", "--net", "resnet:2x32", saying="--net is resnet:4x32, not resnet:2x32")


def test_starting_weights_set_the_kind(net):
    result = run_json("train", "more", "--from", net, *QUICK, "--iterations", 1)
    assert result["settings"]["net"] == "resnet:1x16"
    fails("train", "other", "--from", net, "--net", "pattern", saying="names a resnet:1x16 net")
    assert not Path("other").exists()


@pytest.mark.parametrize(
    ("name", "saying"),
    [
        ("resnet:0x32", "1 to 20 blocks, not 0"),
        ("resnet:99999999999999999999x32", "1 to 20 blocks"),
        ("resnet:4x24", "a multiple of 16 up to 256, not 24"),
        ("resnet:4x272", "a multiple of 16 up to 256, not 272"),
        ("resnet:4", "resnet:BxC"),
        ("resnet:-4x32", "resnet:BxC"),
        ("resnet:4x32x2", "resnet:BxC"),
    ],
)
def test_a_bad_name_is_refused_and_leaves_nothing(name, saying):
    fails("train", "run", "--net", name, saying=["--net", saying])
    assert not Path("run").exists()


@pytest.mark.slow
def test_the_built_in_trainer_learns_to_beat_minimax_on_6x6():
    settings = ["--size", 6, "--net", "resnet:2x16"]
    assert train_until_it_beats("minimax,depth=3", settings, (13, 16, 19, 22))
    run("export", "run", "--what", "floats")
    cost = run_json("import", "run/floats.safetensors", "net.safetensors", "--positions", 10000)
    assert cost["changed_moves"] < 0.02
