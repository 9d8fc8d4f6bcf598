"""No output replaces an input, a file of a run or a store, or a read-only file."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from support import fails, run

TRAIN = ["--size", 4, "--net", "resnet:1x16", "--games", 10, "--eval-every", 0]
NET = "run/nets/000001.safetensors"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for words in (
        ["train", "run", *TRAIN, "--iterations", 1],
        ["export", "run", "--what", "floats", "--out", "floats.safetensors"],
        ["duel", "run", "random", "--games", 2, "--store", "store"],
        ["openings", "--count", 4, "--out", "lib.txt"],
        ["selfplay", "random", "--games", 4, "--out", "lib.wtb"],
    ):
        run(*words, cwd=folder)
    shutil.copy(folder / NET, folder / "net.txt")
    (folder / "c.txt").write_text("{}")
    (folder / "link.wtb").symlink_to("lib.wtb")
    (folder / "link.safetensors").symlink_to(NET)
    (folder / "nets").symlink_to("run/nets")
    return folder


@pytest.fixture(autouse=True)
def _files(originals, tmp_path):
    shutil.copytree(originals, tmp_path, symlinks=True, dirs_exist_ok=True)


def contents():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith(("-shm", "-wal"))}


def refused(line, saying, **options):
    before = contents()
    fails(*shlex.split(line), saying=saying, **options)
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "duel random greedy --games 2 --openings lib.wtb --out lib.wtb",
        "duel random greedy --games 2 --openings lib.wtb --out run/../lib.wtb",
        "duel random greedy --games 2 --openings lib.wtb --out link.wtb",
        "duel random greedy --games 2 --openings link.wtb --out ./lib.wtb",
        "duel random net.txt,sims=1 --games 2 --out net.txt",
        "duel random 'gtp:engine --book=lib.wtb' --games 2 --out lib.wtb",
        "tournament random greedy --games 2 --openings lib.txt --out lib.txt",
        "tournament random greedy minimax net.txt --games 2 --out net.txt",
        "selfplay random --games 2 --config c.txt --out c.txt",
        "selfplay net.txt --games 2 --out net.txt",
        "openings --count 2 --player net.txt --out net.txt",
        "convert link.wtb lib.wtb",
        "convert lib.wtb c.txt --config c.txt",
        "import floats.safetensors floats.safetensors",
    ],
)
def test_an_input_is_not_replaced(line):
    refused(line, "are the same file")


def test_an_input_on_a_standard_stream_is_not_replaced():
    with Path("lib.txt").open() as stream:
        refused("convert - lib.txt", "are the same file", stdin=stream)
    with Path("lib.txt").open("a") as stream:
        line = "duel random greedy --games 2 --openings lib.txt --out -"
        refused(line, "are the same file", stdout=stream)


@pytest.mark.parametrize(
    "line",
    [
        f"export run --out {NET}",
        "export run --out run/nets/000002.safetensors",
        "export run --out run/metrics.jsonl",
        f"import floats.safetensors {NET}",
        "import floats.safetensors link.safetensors",
        "import floats.safetensors nets/000001.safetensors",
        "import floats.safetensors nets/000002.safetensors",
        "import floats.safetensors run/trainer.state",
        "convert lib.txt run/ledger.sqlite --to txt",
        "convert lib.txt run/ledger.sqlite-wal --to txt",
        "selfplay random --games 2 --out run/nets/../metrics.jsonl",
        "convert lib.wtb WTHOR.JOU --to txt",
        "convert lib.txt store/matches.sqlite --to txt",
    ],
)
def test_the_files_of_runs_and_stores_are_not_replaced(line):
    refused(line, "belongs to the")


def test_a_runs_nets_are_safe_from_within_it_and_on_another_disk():
    refused("import ../../floats.safetensors 000001.safetensors", "belongs to", cwd="run/nets")
    os.rename("run/nets", "disk")
    Path("run/nets").symlink_to("../disk")
    refused(f"import floats.safetensors {NET}", "belongs to")
    refused("export run@1 --out disk/000001.safetensors", "belongs to")


def test_the_output_of_a_new_store_cannot_be_its_ledger():
    fails(
        "duel",
        "random",
        "greedy",
        "--store",
        "new",
        "--out",
        "new/matches.sqlite",
        saying="belongs",
    )


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("selfplay random --games 2 --out kept.txt", "kept.txt"),
        ("convert lib.wtb kept.txt", "kept.txt"),
        ("import floats.safetensors kept.safetensors", "kept.safetensors"),
        ("export run", "run/samples.safetensors"),
        ("report run", "run/report.html"),
    ],
)
def test_a_read_only_file_is_not_replaced(line, name):
    Path(name).write_text("mine")
    Path(name).chmod(0o444)
    refused(line, "is read-only")
    Path(name).chmod(0o644)
    run(*shlex.split(line))
    assert Path(name).read_bytes() != b"mine"


def test_play_saves_over_the_game_that_it_opened_but_not_over_an_archive():
    archive = Path("lib.wtb").read_bytes()
    screen = run("play", "random", "--from", "lib.wtb", "--game", 2, input="save! lib.wtb\n").stdout
    assert "are the same file" in screen
    assert Path("lib.wtb").read_bytes() == archive
    Path("one.txt").write_text("f5d6\n")
    run("play", "random", "--from", "one.txt", input="c3\nsave! one.txt\n")
    assert Path("one.txt").read_text().startswith("f5d6c3")
