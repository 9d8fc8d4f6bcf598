"""The training loop: results, limits, stored settings, promotion and disk use."""

import hashlib
import json
import os
import pty
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support import command_line, fails, run, run_json

SMALL = ["--size", 4, "--games", 40, "--sims", 8, "--exact", 4, "--batch", 200]


def train(folder, iterations, *options):
    return run_json("train", folder, *SMALL, "--iterations", iterations, *options)


def kept_nets(folder):
    return sorted(int(path.stem) for path in Path(folder, "nets").iterdir())


@pytest.mark.threads
def test_the_result_names_the_weights_and_status_agrees():
    result = train("run", 3)
    assert (result["iterations"], result["games"]) == (3, 120)
    weights = Path(result["weights"]).read_bytes()
    assert hashlib.sha256(weights).hexdigest() == result["weights_sha256"]
    header = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
    assert header["__metadata__"]["architecture"] == "pattern2"
    assert header["__metadata__"]["format_version"] == "1"
    assert [(e["iteration"], e["opponent"]) for e in result["evaluations"]] == [
        (iteration, opponent) for iteration in (1, 3) for opponent in ("greedy", "minimax,depth=4")
    ]
    status = run_json("status", "run")
    assert status["weights_sha256"] == result["weights_sha256"]
    assert status["settings"]["sims"] == 8
    assert result["weights"] in run("status", "run").stdout


@pytest.mark.threads
@pytest.mark.parametrize(
    "options",
    [
        ["--worker", "threads:1", "--trainer-threads", 1, "--evaluator", "reference"],
        ["--worker", "threads:7", "--trainer-threads", 7, "--evaluator", "blas"],
        ["--eval-every", 0, "--keep", 1],
    ],
)
def test_threads_evaluators_and_limits_change_no_weight(options):
    assert train("a", 3)["weights_sha256"] == train("b", 3, *options)["weights_sha256"]


def test_every_setting_changes_the_weights():
    changes = [
        ["--seed", 2], ["--games", 41], ["--sims", 9], ["--root", "puct"], ["--exact", 0],
        ["--sims", 50], ["--sims", 50, "--cpuct", 3], ["--lag", 1], ["--window", 100],
        ["--learning-rate", 0.01], ["--batch", 100], ["--uses", 1], ["--opening-share", 0.9],
        ["--random-share", 0.5], ["--temperature", 5], ["--temperature-moves", 0], [],
    ]  # fmt: skip
    hashes = {
        train(f"run{i}", 2, "--eval-every", 0, *change)["weights_sha256"]
        for i, change in enumerate(changes)
    }
    assert len(hashes) == len(changes)


@pytest.mark.parametrize("options", [[], ["--lag", 2, "--window", 500, "--promotion-games", 10]])
def test_an_extended_run_equals_a_straight_one(options):
    first = train("steps", 4, *options)
    assert train("steps", 4, *options)["weights_sha256"] == first["weights_sha256"]
    extended = run_json("train", "steps", "--iterations", 7)
    straight = train("straight", 7, *options)
    assert extended["iterations"] == 7
    for key in "weights_sha256", "policy_loss", "positions":
        assert extended[key] == straight[key]


def test_a_time_limit_is_a_total():
    first = run_json("train", "run", *SMALL, "--time", "0.3s")
    assert first["finished"]
    assert run_json("train", "run", "--time", "0.3s")["iterations"] == first["iterations"]
    longer = run_json("train", "run", "--time", f"{2 * first['seconds'] + 0.1}s")
    assert longer["iterations"] > first["iterations"]


def test_conflicting_settings_are_all_named_and_change_nothing():
    before = train("run", 1)
    saying = ["--exact is 4, not 6", "--size is 4, not 6", "--temperature is 1, not 0.5"]
    changed = ["--exact", 6, "--size", 6, "--temperature", 0.5, "--games", 40]
    fails("train", "run", *changed, "--iterations", 2, saying=saying)
    assert run_json("status", "run")["settings"] == before["settings"]


def test_only_a_net_that_passes_its_duel_becomes_the_best():
    never = train("never", 2, "--exact", 16, "--promotion-games", 8, "--promotion-threshold", 0.6)
    assert (never["best_iteration"], never["promotion_score"]) == (0, 0.5)
    always = train("always", 2, "--exact", 16, "--promotion-games", 8, "--promotion-threshold", 0.5)
    assert always["best_iteration"] == 2
    digests = [run_json("selfplay", net, "--games", 5)["digest"] for net in ("never", "never@0")]
    assert digests[0] == digests[1]


def test_old_nets_and_games_are_thinned_out():
    train("run", 20, "--keep", 4, "--window", 600)
    assert kept_nets("run") == [0, 8, 16, 18, 19, 20]
    fails("selfplay", "run@3", saying="0, 8, 16, 18, 19, 20")
    train("all", 20, "--window", 600, "--keep-games")

    def games(folder):
        return sqlite3.connect(f"{folder}/ledger.sqlite").execute("SELECT count(*) FROM games")

    assert games("run").fetchone()[0] < 200
    assert games("all").fetchone()[0] >= 800


def test_a_run_starts_from_other_weights_and_takes_their_size():
    source = train("source", 2)
    options = ["--from", source["weights"], "--games", 20, "--iterations"]
    assert run_json("train", "run", *options, 1)["settings"]["size"] == 4
    assert Path("run/nets/000000.safetensors").read_bytes() == Path(source["weights"]).read_bytes()
    Path(source["weights"]).unlink()
    assert run_json("train", "run", *options, 2)["iterations"] == 2


def test_mistakes_are_named_and_leave_no_folder():
    Path("cut.safetensors").write_bytes(Path(train("source", 1)["weights"]).read_bytes()[:5000])
    fails("train", "run", "--from", "cut.safetensors", saying=["cut.safetensors", "cut short"])
    fails("train", "run", "--from", "source", "--size", 8, saying=["4x4", "--size is 8"])
    fails("train", "run", "--from", "greedy", saying="not a net")
    fails("train", "run", "--net", "lattice", saying=["lattice", "pattern"])
    fails("train", "run", "--simz", 3, saying="--sims")
    fails("status", "run", saying="no run in run")
    assert not Path("run").exists()
    fails("train", ".", saying="holds other files")


def test_a_terminal_gets_one_live_line_and_a_pipe_plain_lines():
    screen, terminal = pty.openpty()
    words = command_line("train", "live", *SMALL, "--time", "1s")
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(words, stderr=terminal, stdout=subprocess.DEVNULL, env=environment):
        os.close(terminal)
        shown = b""
        try:
            while data := os.read(screen, 4096):
                shown += data
        except OSError:
            os.close(screen)
    assert re.search(rb"\r[^\r\n]*#\d+ [a-z]+ +\d+%, \w+ left", shown)
    plain = run("train", "piped", *SMALL, "--iterations", 2).stderr
    assert "% vs minimax" in plain
    assert "\x1b" not in plain
