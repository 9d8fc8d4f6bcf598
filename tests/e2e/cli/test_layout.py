"""The rules of docs/architecture.md that can be read off the source."""

import re

import pytest

from support import ROOT

pytestmark = pytest.mark.no_sanitizer

LAYERS = ["base", "engine", "net", "farm", "cloud", "cli"]
# assert() is allowed: the optimised program is built without it.
PRINTS_OR_EXITS = re.compile(
    r"\b(?:stdout|stderr)\b"
    r"|\b(?:write|dprintf)\s*\(\s*(?:[12]|STDOUT_FILENO|STDERR_FILENO)\b"
    r"|\b(?:v?printf|puts|putchar|perror|errx?|warnx?|_?exit|_Exit|quick_exit|abort)\s*\("
)
COMMENTS_AND_LITERALS = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)


def sources(*layers):
    found = [path for layer in layers for path in sorted((ROOT / layer).rglob("*.[ch]"))]
    assert found
    return [(path.relative_to(ROOT), path.read_text()) for path in found]


def test_includes_point_only_at_lower_layers():
    wrong = []
    for path, text in sources(*LAYERS):
        allowed = LAYERS[: LAYERS.index(path.parts[0]) + 1]
        for bracket, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE):
            ours = bracket == '"' or (ROOT / name).exists()
            if ours and (name.split("/")[0] not in allowed or ".." in name):
                wrong.append(f"{path} includes {name}")
    assert not wrong


def test_only_the_command_line_prints_or_exits():
    offenders = {
        str(path)
        for path, text in sources(*LAYERS[:-1])
        if PRINTS_OR_EXITS.search(COMMENTS_AND_LITERALS.sub(" ", text))
    }
    assert offenders == {"base/memory.c"}, "only running out of memory may end the program"
