"""What all commands share: help, options, config files, exit codes and the console."""

import contextlib
import fcntl
import os
import pty
import re
import shlex
import shutil
import signal
import struct
import termios
from pathlib import Path

import pytest

from support import fails, run, run_json

GAMES = ("selfplay", "random", "--size", 6)


COMMON = {"json", "size", "seed", "worker", "evaluator"}
# The commands that ignore some of those.
USED = {
    **dict.fromkeys(["status", "export", "import", "copy"], "json"),
    **{f"cloud {it}": "json" for it in ("create", "list", "start", "stop", "delete")},
    **{f"cloud {it}": "json" for it in ("check", "retire")},
    **dict.fromkeys(["convert", "perft"], "json size"),
    "solve": "json size evaluator",
    **dict.fromkeys(["play", "openings", "bench"], "json size seed evaluator"),
    **{f"deploy {it}": "json size seed evaluator" for it in ("compose", "kubernetes", "gce")},
    "analyze": "json size evaluator",
    "gtp": "size seed evaluator",
    "nboard": "seed evaluator",
    "report": "json worker evaluator",
    "clean": "json worker",
    "worker": "evaluator",
}


def command_names():
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+(?: \S+)?)(?:  |$)", listing, re.MULTILINE)


def test_every_command_has_help_with_examples_of_its_own_options():
    names = command_names()
    assert {"selfplay", "evaluate", "duel"} <= set(names)
    for name in names:
        text = run(*name.split(), "--help").stdout
        assert run("help", *name.split()).stdout == text
        options, examples = text.split("\nExamples:\n")
        listed = re.findall(r"^  (--[\w-]+)", options, re.MULTILINE)
        assert len(listed) == len(set(listed))
        assert {"--config", "--encoding", "--help"} <= set(listed)
        used = set(USED[name].split()) if name in USED else COMMON
        assert {it[2:] for it in listed} & COMMON == used, name
        lines = re.findall(rf"^  flipfarm ({name}\b.*)", examples, re.MULTILINE)
        assert lines, f"{name} has no examples"
        used = {word for line in lines for word in shlex.split(line) if word.startswith("--")}
        assert used <= set(listed)


def test_options_that_help_hides_are_still_accepted():
    hidden = ["--seed", 5, "--worker", "threads:1", "--evaluator", "blas"]
    assert run_json("perft", 2, *hidden)["nodes"] == run_json("perft", 2)["nodes"] == 12
    assert "--worker-program" not in run("clean", "--help").stdout


def test_version_and_no_command():
    assert re.fullmatch(r"flipfarm \d+\.\d+\.\d+\n", run("--version").stdout)
    assert fails(saying="Commands:").stdout == ""


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("deul a b", "did you mean 'duel'?"),
        ("help xyzzy", "unknown command 'xyzzy'"),
        ("duel random random --gmaes 2", "did you mean '--games'?"),
        ("duel random random --xyzzy", "'flipfarm duel --help'"),
        ("duel random random -g 2", "unknown option '-g'"),
        ("duel random", "flipfarm duel A B"),
        ("duel random random greedy", "unexpected argument 'greedy'"),
        ("duel random random --out --json", "--out needs a value"),
        ("duel random random --out=", "--out: the value is empty"),
        ("duel random random --games 0", "--games: expected a whole number from 1"),
        ("duel random random --size 5", "--size: expected 4, 6 or 8"),
        ("duel random random --seed -1", "--seed: expected a whole number"),
        ("duel random random --evaluator gpu", "auto|simd|blas|reference"),
        ("duel random random --worker threads:0", "from 1 to 1024"),
        ("duel random random --worker cores:2", "use threads:N"),
        ("duel random random --config none.json", "none.json"),
        ("duel -- --json random", "player '--json'"),
    ],
)
def test_bad_usage(line, saying):
    assert fails(*line.split(), saying=saying).stdout == ""


def test_options_may_be_spelled_and_placed_freely():
    expected = run_json(*GAMES, "--games", 3, "--seed", 5)["digest"]
    result = run_json("--seed", 5, "selfplay", "--games=3", "--size=6", "random")
    assert result["digest"] == expected


def test_a_config_file_in_another_encoding_needs_its_name():
    Path("c.json").write_bytes('{"out": "黒.txt", "games": 2}'.encode("utf-16"))
    fails(*GAMES, "--config", "c.json", saying=["c.json:1", "--encoding"])
    assert run_json(*GAMES, "--config", "c.json", "--encoding", "utf-16")["games"] == 2
    assert Path("黒.txt").exists()


def test_a_path_in_a_config_file_keeps_its_unicode_spaces():
    name = "my\u00a0own\u3000games.txt"
    Path("c.json").write_text(f'{{"out": "{name}", "games": 2}}', encoding="utf-8")
    run(*GAMES, "--config", "c.json")
    assert Path(name).exists()


def test_a_config_file_keeps_every_digit_and_the_marks_within_strings():
    seed = 2**64 - 1
    Path("c.json").write_text(f'{{"out": "a,]#:.txt", "size": null, "seed": {seed}, "games": 2,}}')
    result = run_json(*GAMES, "--config", "c.json")
    assert result["digest"] == run_json(*GAMES, "--games", 2, "--seed", seed)["digest"]
    assert Path("a,]#:.txt").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_config_file_equals_flags(encoding):
    seed = 2**53 + 1
    text = f'{{\r\n "games": 3,\r\n "seed": "{seed}",\r\n "worker": ["threads:3"],\r\n}}\r\n'
    Path("c.json").write_bytes(text.encode(encoding))
    result = run_json(*GAMES, "--config", "c.json")
    assert [worker["name"] for worker in result["workers"]] == ["threads:3"]
    assert result["digest"] == run_json(*GAMES, "--games", 3, "--seed", seed)["digest"]
    assert result["digest"] != run_json(*GAMES, "--games", 3, "--seed", seed - 1)["digest"]
    assert run_json(*GAMES, "--games", 2, "--config", "c.json")["games"] == 2


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ('{"seed": 1,\n"Games": 2}', "c.json:2: unknown option 'Games'; did you mean 'games'?"),
        ('{"seed": 1,\n\n"seed": 2}', "c.json:3: 'seed' is set twice"),
        ('{"seed": 1}\n{"seed": 2}', "c.json:2: expected nothing after"),
        ('{"seed": 1\n"size": 4}', "c.json:2: expected a JSON object"),
        ('{\n"seed": 1,', "c.json:2: expected a JSON object"),
        ('{"games": "many"}', "c.json:1: games: expected a whole number"),
        ('{"seed": [1]}', "c.json:1: seed: expected a string"),
        ('{"out": "a\\u0000b"}', "c.json:1: a string may not hold"),
        ('{"out": "a:\\",]",\n"worker": ["threads:1",\n"x:", \n{}]}', "c.json:4: worker: expected"),
        ('{"seed": 1} # mine', "c.json:1: JSON has no comments"),
        ('{"seed": 1,,}', "c.json:1: expected a JSON object"),
        ('["seed"]', "c.json:1: expected a JSON object"),
        ('{"config": "c.json"}', "only as a flag"),
        ('{\n// mine\n"seed": 1}', "c.json:2: JSON has no comments"),
        ("", "c.json:1: expected a JSON object"),
        pytest.param('{"worker": ' + "[" * 100_000, "c.json:1: expected a JSON", id="deep"),
        pytest.param("{" + " \n" * 600_000 + "}", "limit", id="large"),
    ],
)
def test_bad_config(text, saying):
    Path("c.json").write_text(text)
    fails(*GAMES, "--games", 1, "--config", "c.json", saying=saying)


def test_a_failed_write_of_the_result_is_an_error():
    with Path("/dev/full").open("w") as full:
        fails(*GAMES, stdout=full, code=1, saying="standard output: No space left")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        fails("--help", stdout=pipe, code=1, saying="standard output: Broken pipe")


def test_a_terminal_gets_one_live_line_that_fits(start):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 20, 0, 0))
    program = start(*GAMES, "--games", 10**8, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    screen = b""
    while screen.count(b"selfplay: ") < 3:
        screen += os.read(ours, 4096)
    program.process.send_signal(signal.SIGTERM)
    with contextlib.suppress(OSError):  # how a terminal reports its end
        while more := os.read(ours, 4096):
            screen += more
    os.close(ours)
    program.finish(130)
    *updates, last = screen.split(b"\r\x1b[K")
    assert all(len(line) < 20 and b"\n" not in line for line in updates)
    assert last.startswith(b"flipfarm: stopped after")


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("duel random greedy --games 2 --openings-cut 4", "without --openings"),
        ("evaluate random --games 2 --limit 4", "without --positions"),
        ("train r --size 4 --games 2 --iterations 1 --promotion-threshold 1", "--promotion-games"),
        ("selfplay random --games 1 --max-lifetime 1h", "without --vms"),
    ],
)
def test_an_option_that_can_have_no_effect_gets_a_note(words, note):
    *needed, option, value = words.split()
    assert "has no effect" not in run(*needed).stderr
    shutil.rmtree("r", ignore_errors=True)
    said = run(*needed, option, value).stderr
    assert f"note: {option} has no effect" in said and note in said
