"""A --store outlives the nets of its run, and `export` reads it."""

import shutil
from pathlib import Path

import pytest

from support import fails, page_data, run, run_json

TRAIN = ("--size", 4, "--games", 8, "--sims", 4, "--eval-every", 0, "--keep", 1)
STORE = ("--store", "store")


@pytest.fixture(autouse=True)
def _train(_work_in_scratch_folder):
    run("train", "run", *TRAIN, "--iterations", 3)


def train_on():
    run("train", "run", "--iterations", 8)
    assert not Path("run/nets/000003.safetensors").exists()


def digests(result):
    return [(it["player"], it["opponent"], it["digest"]) for it in result.get("matches", [result])]


def played(result):
    return sum(
        worker["games"] for it in result.get("matches", [result]) for worker in it["workers"]
    )


@pytest.mark.parametrize(
    "command",
    [
        ("duel", "run@3,sims=2,exact=3", "run@1"),
        ("duel", "greedy", "run"),
        ("evaluate", "run/nets/000003.safetensors", "--against", "run,sims=2"),
        ("tournament", "run@3,sims=2", "greedy", "run,sims=3"),
    ],
    ids=" ".join,
)
def test_the_same_command_goes_on_after_training_has(command):
    longer = run_json(*command, "--games", 8)
    first = run_json(*command, "--games", 4, *STORE)
    page = page_data("store")
    train_on()
    again = run_json(*command, "--games", 4, *STORE)
    assert (digests(again), played(again)) == (digests(first), 0)
    assert page["values"] and page_data("store")["games"] == page["games"]
    extended = run_json(*command, "--games", 8, *STORE)
    assert (digests(extended), played(extended)) == (digests(longer), played(first))


def test_a_store_needs_neither_its_run_nor_its_first_place():
    duel = ("duel", "run,sims=2", "greedy", "--games", 4)
    first = run_json(*duel, *STORE)
    (kept,) = Path("store/nets").iterdir()
    assert not kept.is_symlink() and kept.stat().st_nlink == 1
    shutil.rmtree("run")
    Path("store").rename("moved")
    assert digests(run_json(*duel, "--store", "moved")) == digests(first)


def test_a_stored_tournament_of_a_run_outlives_the_run():
    tournament = ("tournament", "run,sims=2", "--against", "greedy", *STORE, "--games")
    first = run_json(*tournament, 4)
    shutil.rmtree("run")
    again = run_json(*tournament, 4)
    assert (digests(again), played(again)) == (digests(first), 0)
    for then, now in zip(first["ratings"], again["ratings"]):
        assert now == ({**then, "training_games": None} if "iteration" in then else then)
    assert played(run_json(*tournament, 8)) == played(first)


def test_only_the_stored_net_answers_to_a_name():
    rest = ("greedy", "--games", 4, *STORE)
    first = run_json("duel", "run", *rest)
    train_on()
    assert "'run' is run@3 here" in run("duel", "run", *rest).stderr
    assert run_json("duel", "./run@3", *rest)["digest"] == first["digest"]
    fails("duel", "run@1", *rest, saying="no net of iteration 1")
    fails("duel", "run@8", *rest, saying="player 1 is run, not run@8")
    fails("duel", "run,sims=3", *rest, saying="player 1 is run, not run,sims=3")

    shutil.rmtree("run")
    run("train", "run", *TRAIN, "--iterations", 1, "--seed", 2)
    (kept,) = Path("store/nets").iterdir()
    fails("duel", "run", *rest, saying=["has other weights", f"kept as {kept}"])
    assert run_json("duel", kept, *rest)["digest"] == first["digest"]


def test_a_damaged_copy_is_made_again_or_named_and_no_file_is_lost():
    duel = ("duel", "run@3", "greedy", "--games", 4, *STORE)
    run(*duel)
    (kept,) = Path("store/nets").iterdir()
    sound = kept.read_bytes()
    Path("store/nets/3.safetensors").write_text("mine")
    kept.write_text("mine too")
    run(*duel)
    others = sorted(path.read_text() for path in Path("store/nets").iterdir() if path != kept)
    assert (kept.read_bytes() == sound, others) == (True, ["mine", "mine too"])
    train_on()
    kept.write_bytes(sound[:-1])
    fails(*duel, saying=["the store's copy of 'run@3'", str(kept)])


def test_export_gives_the_games_that_out_gave():
    run("tournament", "run", "--games", 4, *STORE, "--out", "played.ggf")
    shutil.rmtree("run")
    assert run_json("export", "store") == {"file": "store/games.ggf", "games": 24}
    assert Path("store/games.ggf").read_text() == Path("played.ggf").read_text()
    fails("export", "store", "--out", "samples.safetensors", saying="only games")
    fails("export", "store", "--what", "floats", saying="only games")
    fails("export", "store", "--last", 1, saying="no iterations")
    fails("duel", "greedy", "gtp:./missing", "--store", "empty", saying="missing")
    fails("export", "empty", saying="no finished game")


def test_a_default_output_does_not_replace_a_read_only_file():
    run("duel", "run", "greedy", "--games", 2, *STORE)
    for command, name in [
        ("export", "store/games.ggf"),
        ("export", "run/samples.safetensors"),
        ("report", "store/report.html"),
    ]:
        file = Path(name)
        file.write_text("mine")
        file.chmod(0o444)
        fails(command, file.parent, saying=f"{name} is read-only")
        assert file.read_text() == "mine"
