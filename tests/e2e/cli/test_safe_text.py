"""Passwords and escape codes that the user gave us do not come out again."""

import json
import shlex
from pathlib import Path

import pytest

from support import run, run_json

URLS = [
    "redis://:hunter2@127.0.0.1:1",
    "rediss://me:hunter2,x?y#z@127.0.0.1:1",
    f"redis://me:{'hunter2' * 40}@127.0.0.1:1",
]
ODD = "a\033]0;title\a\033[2J\u009b31mb"


@pytest.mark.parametrize("url", URLS, ids=["plain", "marks", "long"])
@pytest.mark.parametrize(
    "line",
    [
        "{url}",
        "duel {url} random",
        "duel random random {url}",
        "duel random,{url} random",
        "evaluate random --against {url}",
        "duel random random --hosts {url}",
        "duel random random --hosts hosts",
        "duel random random --games {url}",
        "duel random random --openings {url}",
        "duel random random --worker ssh://{url}",
        "duel random random --{url}",
        "duel random random --config bare.json",
        "duel random random --config key.json",
        "duel random random --config value.json",
        "clean --hosts hosts",
        "status {url}",
    ],
)
def test_a_misplaced_url_keeps_its_password(line, url):
    Path("hosts").write_text(f"{url}\n")
    Path("bare.json").write_text(f'{{"worker": {url}}}')
    Path("key.json").write_text(json.dumps({url: 1}))
    Path("value.json").write_text(json.dumps({"seed": url}))
    result = run(*shlex.split(line.format(url=url)), code=2)
    assert "hunter" not in result.stdout + result.stderr


def test_a_url_does_not_become_a_runs_folder():
    result = run("train", URLS[0], "--size", 4, "--iterations", 1, code=2)
    assert "follows --worker" in result.stderr
    assert list(Path().iterdir()) == []


def test_escape_codes_in_names_reach_no_terminal():
    games = json.dumps({"moves": "f5d6", "black": ODD, "white": ODD})
    Path("games.jsonl").write_text(f"{games}\n")
    Path("ending.obf").write_text("-----OX--XO----- X; A2:-8; B1:-8; C4:-8; D3:-8;\n")
    train = ["--size", 4, "--net", "resnet:1x16", "--games", 10, "--eval-games", 2]
    floats = f"{ODD}.safetensors"
    for words in (
        ["train", ODD, *train, "--iterations", 1],
        ["train", "next", *train, "--iterations", 1, "--from", ODD],
        ["status", ODD],
        ["status", "next"],
        ["status", ODD, "--json"],
        ["status", ODD, "--watch"],
        ["copy", ODD, f"{ODD}2"],
        ["report", ODD],
        ["export", ODD],
        ["export", ODD, "--what", "floats", "--out", floats],
        ["import", floats, f"2{floats}", "--positions", 1],
        ["selfplay", ODD, "--games", 2, "--out", f"{ODD}.pgn"],
        ["convert", f"{ODD}.pgn", f"{ODD}.txt"],
        ["duel", ODD, "random", "--games", 2, "--store", f"{ODD}3"],
        ["evaluate", ODD, "--against", ODD, "--games", 2],
        ["evaluate", ODD, "--positions", "ending.obf"],
        ["tournament", ODD, "random", "--games", 2],
        ["openings", "--player", ODD, "--count", 1, "--moves", 2, "--out", f"{ODD}.txt"],
        ["analyze", "greedy", "games.jsonl"],
        ["analyze", ODD, f"{ODD}.pgn", "--game", 1],
        ["play", ODD],
    ):
        result = run(*words, input=f"save {ODD}.ggf\nsave {ODD}.ggf\n")
        assert not set("\033\a\u009b") & set(result.stdout + result.stderr), words
    assert run_json("status", ODD)["weights"].startswith(ODD)
