"""A run that starts --from a trained net goes on where that net's training ended."""

import json
import math
import shutil

import pytest

from support import fails, run, run_json, tensors

QUICK = ["--size", 4, "--games", 50, "--eval-every", 0]


def train(folder, *options, iterations=1):
    return run_json("train", folder, *QUICK, "--iterations", iterations, *options)


def rate_after(positions, first=0.001):
    return pytest.approx(first / math.sqrt(1 + positions / 1e6))


@pytest.mark.slow
def test_no_strength_is_lost():
    quiet = ["--size", 6, "--eval-every", 0]
    shutil.copy(run_json("train", "source", *quiet, "--iterations", 12)["weights"], "net.bin")
    starts = {
        "run": ["source"],
        "file": ["net.bin"],
        "deep": ["source", "--sims", 200, "--games", 400],
    }
    for name, start in starts.items():
        run("train", name, *quiet, "--iterations", 2, "--from", *start)
        # Four standard errors.
        assert run_json("duel", name, "source", "--games", 4000)["elo"] > -20, name


def test_the_schedule_goes_on_through_a_line_of_runs():
    first = train("a")["positions"]
    both = train("a", iterations=2)["positions"]
    assert train("early", "--from", "a@1")["settings"]["from-positions"] == first
    child = train("b", "--from", "a")
    assert child["settings"]["from-positions"] == both
    assert child["settings"]["learning-rate"] == rate_after(both)
    grandchild = train("c", "--from", "b")["settings"]
    assert grandchild["from-positions"] == both + child["positions"]
    assert grandchild["learning-rate"] == rate_after(both + child["positions"])
    train("a", iterations=3)
    assert train("b", "--from", "a", iterations=2)["settings"]["from-positions"] == both


def test_a_players_settings_do_not_hide_its_run():
    first = train("a,b")["positions"]
    both = train("a,b", iterations=2)["positions"]
    for folder, start, positions in ("c", "a,b,sims=7", both), ("d", "a,b@1,sims=7,exact=2", first):
        settings = train(folder, "--from", start)["settings"]
        assert settings["from-positions"] == positions
        assert settings["learning-rate"] == rate_after(positions)


def test_a_low_rate_is_inherited_and_a_given_one_is_the_first():
    positions = train("a", "--learning-rate", 0.0001)["positions"]
    assert train("b", "--from", "a")["settings"]["learning-rate"] == rate_after(positions, 0.0001)
    assert train("c", "--from", "a", "--learning-rate", 0.01)["settings"]["learning-rate"] == 0.01


def test_a_file_counts_as_long_trained_unless_its_count_is_given():
    source = train("a")
    result = run("train", "b", *QUICK, "--iterations", 1, "--from", source["weights"], "--json")
    assert json.loads(result.stdout)["settings"]["learning-rate"] == rate_after(1e8)
    assert "--from-positions" in result.stderr
    told = train("c", "--from", source["weights"], "--from-positions", source["positions"])
    assert told["weights_sha256"] == train("d", "--from", "a")["weights_sha256"]
    fails("train", "e", "--from-positions", 5, saying="add --from")


@pytest.mark.parametrize("start", ["a", "a,sims=7"])
def test_a_deployed_run_is_told_what_the_source_run_knows(start):
    train("a")
    local = train("b", "--from", "a")["settings"]
    manifest = json.loads(run("deploy", "compose", "render", "demo", "--from", start).stdout)
    words = manifest["services"]["manager"]["entrypoint"]
    given = dict(word[2:].split("=") for word in words if word.startswith("--") and "=" in word)
    for name in ("from-positions", "learning-rate"):
        assert float(given[name]) == local[name]


def test_deeper_search_softens_a_trained_nets_targets_unless_they_have_one_scale():
    def mean_top_share(folder):
        run("export", folder, "--out", "samples.safetensors")
        _, shape, values = tensors.read("samples.safetensors")[0]["policy"]
        width = len(values) // shape[0]
        return sum(max(values[i : i + width]) for i in range(0, len(values), width)) / shape[0]

    deep = ["--sims", 160, "--exact", 0]
    train("blank2", *deep)
    train("warm2", *deep, "--from", "blank2@0", "--warming", 1)
    assert mean_top_share("warm2") == mean_top_share("blank2")
    train("blank", *deep, "--net", "pattern")
    train("warm", *deep, "--from", "blank@0")
    assert mean_top_share("warm") < mean_top_share("blank") - 0.02
