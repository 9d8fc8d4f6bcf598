"""The constants of docs/methods.md as settings."""

import contextlib
import json
import re
import shutil
import sqlite3
import tempfile
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, fails, run, run_json

TINY = ["--size", 4, "--games", 30, "--exact", 4, "--eval-every", 0, "--trainer-threads", 1]
RESNET = ["--net", "resnet:1x16"]
LEARNERS = ["--learners", 3]
MATURE = [*LEARNERS, "--gentle-start", 1]
# Pairs of a run, and values that must each change its weights.
CHANGES = [
    (
        ["--iterations", 3],
        "lambda=0.3 value-weight=3 table-rate=2 window-share=1 average-share=0.9"
        " decay-positions=100 fpu=1 leaf-exact=0 gumbel-scale=0.01 gumbel-visits=0 gumbel-range=2"
        " gumbel-width=0.3 gumbel-moves=3 target-prior=1 target-scale=3 target-stretch=0.5",
    ),
    (["--iterations", 1, "--root", "puct"], "noise-share=0.8 noise-alpha=1"),
    (["--iterations", 1, *RESNET], "value-weight=3 target-sigma=0.01 target-prior=1"),
    (["--iterations", 11], "warming-games=10 deepening-games=10"),
    (["--iterations", 11, "--deepening-games", 1], "most-sims=20"),
    (
        ["--iterations", 3, *LEARNERS],
        "lambda=0.3 value-weight=3 table-rate=2 learner-root=9 learner-boost=1 rare-divisor=1"
        " common-divisor=2 momentum-power=2 most-momentum=0 gentle-start=1 lag-start=0",
    ),
    (["--iterations", 1, *MATURE, "--common-divisor", 2], "common-uses=1"),
]


def weights(*options):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        return run_json("train", f"{folder}/run", *TINY, *options)["weights_sha256"]


def section(command):
    """The names and defaults in the command's help for experts."""
    text = run("help", command).stdout.split("for experts (" if command == "tune" else "experts,")
    rows = re.split(r"\n  (?=\S)", text[1].split("\n\n")[0])[1:]
    defaults = [re.search(r"\(default\s+(\S+)\)", row) for row in rows]
    return {re.match(r"-*([\w-]+)", row)[1]: it and it[1] for row, it in zip(rows, defaults)}


def stored_names(folder):
    with contextlib.closing(sqlite3.connect(f"{folder}/ledger.sqlite")) as ledger:
        return {name for (name,) in ledger.execute("SELECT name FROM settings")}


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(("options", "values"), CHANGES)
def test_each_setting_changes_the_weights(options, values):
    found = {"usual": weights(*options)}
    for value in values.split():
        found[value] = weights(*options, f"--{value}")
    assert len(set(found.values())) == len(found), found


def test_every_setting_is_tried_and_is_in_the_methods():
    tried = {value.split("=")[0] for _, values in CHANGES for value in values.split()}
    assert set(section("train")) == tried | {"sharpness"}  # which only a run's matches use
    methods = (ROOT / "docs" / "methods.md").read_text()
    for name in {*section("train"), *section("tune")}:
        assert f"`--{name}`" in methods or f"`{name}=`" in methods, name


def test_the_defaults_change_nothing_and_are_not_stored():
    defaults = [f"--{name}={value}" for name, value in section("train").items() if value]
    options = ["--iterations", 2, *LEARNERS]
    result = run_json("train", "run", *TINY, *options, *defaults)
    assert result["weights_sha256"] == weights(*options) == weights(*options, "--value-weight", 12)
    assert not {*stored_names("run"), *result["settings"]} & set(section("train"))
    settings = ",".join(f"{name}={value}" for name, value in section("tune").items())
    plain = run_json("duel", "run", "greedy", "--games", 8, "--store", "store")
    spelt = run_json("duel", f"run,{settings}", "greedy", "--games", 8, "--store", "store")
    assert plain["digest"] == spelt["digest"]


def test_settings_are_stored_and_reach_other_workers():
    chosen = {"lambda": 0.5, "value-weight": 4, "table-rate": 2, "fpu": 0.9, "gumbel-moves": 2}
    Path("expert.json").write_text(json.dumps(chosen))
    options = [*LEARNERS, "--config", "expert.json"]
    elsewhere = ["--worker", f"exec:{PROGRAM} worker --stdio"]
    run("train", "run", *TINY, *options, "--iterations", 1, *elsewhere)
    result = run_json("train", "run", "--iterations", 3, *elsewhere)
    assert result["weights_sha256"] == weights(*options, "--iterations", 3)
    assert chosen.items() <= result["settings"].items()
    assert set(chosen) <= stored_names("run")
    assert "--lambda=0.5 --value-weight=4" in run("status", "run").stdout
    fails("train", "run", "--lambda", 0.78, saying="--lambda is 0.5, not 0.78")
    fails("train", "new", "--lambda", 1.5, saying="from 0 to 1")


def test_exported_samples_follow_lambda():
    files = []
    for value in (0, 1):
        run("train", "run", *TINY, "--iterations", 1, "--lambda", value)
        run("export", "run", "--out", f"{value}.safetensors")
        files.append(Path(f"{value}.safetensors").read_bytes())
        shutil.rmtree("run")
    assert len(files[0]) == len(files[1])
    assert files[0] != files[1]


def test_a_player_takes_the_settings_of_its_search():
    run("train", "run", *TINY, "--iterations", 2)
    names = ["run", "run,fpu=1.5", "run,sharpness=4"]
    digests = {run_json("duel", it, "random", "--games", 60)["digest"] for it in names}
    assert len(digests) == len(names)
    run("duel", "run,time=1ms,gap-cost=12,smoothing=0", "greedy", "--games", 2)
    fails("duel", "run,gap-cost=12", "greedy", saying="gap-cost= is for alpha-beta")
    fails("duel", "run,time=1ms,fpu=0.2,gap-cost=12", "greedy", saying="is for alpha-beta")
    fails("duel", "run,fpu=3", "greedy", saying="from -1 to 2")
    fails("duel", "run,sharpnes=1", "greedy", saying="did you mean sharpness=?")
    run("train", "deep", *TINY, *RESNET, "--iterations", 1)
    fails("duel", "deep,sharpness=2", "greedy", saying="is for pattern2 nets")
