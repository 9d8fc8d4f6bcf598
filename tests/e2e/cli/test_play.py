"""A person's game in the terminal."""

import os
import pty
import re
import select
import termios
from pathlib import Path

import pytest

from support import fails, run, run_json

WHITE_THEN_FORCES_A_PASS = "d3c3b3b2f5a3a1"
ONE_MOVE_FROM_A_WIPEOUT = "d3c3b3d2e1d6d7e3"
UP, LEFT, BACKSPACE, CONTROL_D = "\033[A", "\033[D", "\x7f", b"\x04"
PROMPT = re.compile(r"(^|\n)(Black|White|)> $")


def typed(*arguments, lines):
    return run("play", *arguments, input="\n".join(lines)).stdout


def moves_of(output):
    return re.search(r"Moves: (\w+)", output)[1]


class Terminal:
    """`play` on a pseudo-terminal."""

    def __init__(self, start, *arguments, **environment):
        self.master, slave = pty.openpty()
        self.modes = termios.tcgetattr(slave)
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        self.program = start("play", *arguments, stdin=slave, stdout=slave, env=environment)
        self.slave = slave
        self.screen = self.read_until(PROMPT)

    def read_until(self, pattern):
        received = bytearray()

        def arrived():
            while select.select([self.master], [], [], 0.01)[0]:
                received.extend(os.read(self.master, 4096))
            return re.search(pattern, received.decode(errors="replace"))

        return self.program.wait_for(arrived, pattern).string

    def type(self, line):
        os.write(self.master, f"{line}\n".encode())
        return self.read_until(PROMPT)

    def close(self):
        os.close(self.master)
        os.close(self.slave)


@pytest.fixture
def terminal(start):
    opened = []

    def open_one(*arguments, **environment):
        opened.append(Terminal(start, *arguments, **environment))
        return opened[-1]

    yield open_one
    for one in opened:
        one.close()


def test_a_whole_game_with_hints_undo_and_save(terminal):
    game = terminal("perfect", "--size", 4, "--colour", "white")
    assert "\033[48;5;" in game.screen
    screen = ""
    while "Game over" not in screen:
        hint = game.type("hint")
        move = re.search(r"Hint: (\w\w)", hint)[1]
        assert re.search(rf"{move} +\+10 +exact", hint)
        screen = game.type(move)
        assert "Took back" in game.type("undo")
        assert game.type(move) == screen
    assert "you win" in screen
    assert "by 10" in screen
    assert "the game is over" in game.type("a1")
    assert "Saved my game.ggf" in game.type("save 'my game.ggf'")
    os.write(game.master, CONTROL_D)
    played = moves_of(game.read_until(r"Moves: \w+\r\n"))
    game.program.finish()
    result = run_json("play", "random", "--from", "my game.ggf", "--colour", "white")
    assert (result["moves"], result["margin"]) == (played, 10)


def test_no_color_and_ctrl_c(terminal):
    game = terminal("greedy", NO_COLOR="1")
    assert "\033" not in game.screen + game.type("f5")
    game.program.interrupt()
    assert moves_of(game.read_until(r"Moves: \w+\r\n")) == "f5f4"
    assert termios.tcgetattr(game.slave) == game.modes


@pytest.mark.parametrize("kind", ["xterm", "dumb"])
def test_lines_can_be_edited_and_recalled(terminal, kind):
    game = terminal("greedy", TERM=kind, LC_ALL="C")
    assert "Black plays f5" in game.type(f"x5{LEFT}{BACKSPACE}f")
    assert "Took back" in game.type("undo")
    assert "Black plays f5" in game.type(UP + UP)
    assert "Saved" in game.type(f"save 黒é{BACKSPACE}.txt")
    assert "黒.txt exists" in game.type(UP)
    os.write(game.master, CONTROL_D)
    game.program.finish()
    assert Path("黒.txt").read_text() == "f5f4\n"
    assert termios.tcgetattr(game.slave) == game.modes


def test_keys_that_are_typed_while_the_opponent_thinks_are_kept(terminal):
    Path("engine").write_text(
        "while read -r line; do case $line in genmove*) : >thinking;"
        " until [ -e go ]; do sleep 0.02; done; printf '= f4\\n\\n';;"
        " *) printf '=\\n\\n';; esac; done"
    )
    game = terminal("gtp:sh engine")
    os.write(game.master, b"f5\n")
    game.program.wait_for(Path("thinking").exists, "the request for a move")
    os.write(game.master, b"save ahead.txt\n" + CONTROL_D)
    game.read_until("ahead.txt")
    Path("go").touch()
    game.program.finish()
    assert Path("ahead.txt").read_text() == "f5f4\n"


def test_the_plain_board():
    assert (
        "\n    a  b  c  d\n"
        " 1  * (X) *  .     X  Black  4  greedy\n"
        " 2  .  X  X  .     O  White  1  you\n"
        " 3  *  X  O  .     *  legal moves\n"
        " 4  .  .  .  .    ( ) last move: b1\n"
    ) in typed("greedy", "--size", 4, "--moves", "b1", lines=[])


def test_passes_are_announced_and_undone():
    output = typed("greedy", "--moves", WHITE_THEN_FORCES_A_PASS, lines=["c1", "undo"])
    assert "8. White plays c1.\nBlack has no move and passes." in output
    assert moves_of(output) == WHITE_THEN_FORCES_A_PASS


def test_a_wipeout_counts_the_empty_squares():
    output = typed("greedy", "--moves", ONE_MOVE_FROM_A_WIPEOUT, lines=["f4", "hint"])
    assert "you win 13-0, by 64 with the empty squares" in output
    assert "the game is over" in output


def test_mistakes_are_explained_and_cost_nothing():
    mistakes = {
        "undo": "no move to take back",
        "a1": "a1 turns over no discs; you can play d3 c4 f5 e6",
        "d4": "d4 is taken",
        "pass": "only for a player with no move",
        "j9": "not a square from a1 to h8",
        "hnit": "did you mean 'hint'",
        "f5 d6": "one move on a line",
        "quit now": "nothing after it",
        "save": "name a file",
        "save .": "is a folder",
        "save no/such/folder.txt": "no/such/folder.txt",
        "f5" * 5000: "bytes at most",
    }
    output = typed("greedy", lines=[*mistakes, "", " F 5\r", "QUIT", "d3"])
    complaints = [line for line in output.splitlines() if line.startswith("Sorry")]
    for complaint, expected in zip(complaints, mistakes.values(), strict=True):
        assert expected in complaint
    assert moves_of(output) == "f5f4"


@pytest.mark.parametrize("ending", ["txt", "ggf", "pgn", "jsonl"])
def test_saved_games_go_on(ending):
    assert "Saved" in typed("greedy", lines=["f5", f"save game.{ending}"])
    assert run_json("play", "greedy", "--from", f"game.{ending}")["moves"] == "f5f4"


def test_a_small_board_is_saved_with_its_size_or_a_reminder():
    output = typed("greedy", "--size", 6, lines=["c2", "save six.txt", "save six.ggf"])
    assert output.count("open it with --size 6") == 1
    assert run_json("play", "greedy", "--from", "six.ggf")["moves"] == moves_of(output)


def test_wthor_takes_only_a_finished_game():
    lines = ["save game.wtb", "f4", "save game.wtb"]
    output = typed("greedy", "--moves", ONE_MOVE_FROM_A_WIPEOUT, lines=lines)
    assert output.index("cannot hold") < output.index("Game over") < output.index("Saved")
    assert run_json("play", "greedy", "--from", "game.wtb", "--colour", "black")["margin"] == 64


def test_a_file_is_replaced_only_on_request():
    Path("old.txt").write_text("precious")
    assert "old.txt exists" in typed("greedy", lines=["f5", "save old.txt"])
    assert Path("old.txt").read_text() == "precious"
    assert "Replaced old.txt" in typed("greedy", lines=["f5", "save! old.txt"])
    assert Path("old.txt").read_text() == "f5f4\n"


def test_an_outside_engine_follows_an_undo(grhino):
    output = typed(grhino(1), lines=["f5", "undo", "hint", "d3"])
    assert re.search(r"Hint: (d3|c4|f5|e6), by looking", output)
    assert re.fullmatch(r"d3(c3|e3|c5)", moves_of(output))


def test_the_moves_survive_an_engine_that_dies():
    Path("engine").write_text(
        "while read -r line; do case $line in genmove*) exit 3;; *) printf '=\\n\\n';; esac; done"
    )
    assert moves_of(run("play", "gtp:sh engine", input="f5\n", code=1).stdout) == "f5"


def test_ctrl_c_while_the_opponent_thinks(start):
    Path("engine").write_text(
        "while read -r line; do case $line in genmove*) : >thinking;; *) printf '=\\n\\n';; esac;"
        " done"
    )
    game = start("play", "gtp:sh engine", "--moves", "f5", "--colour", "black")
    game.wait_for(Path("thinking").exists, "the request for a move")
    game.interrupt()
    assert moves_of(game.stdout) == "f5"


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("perfect", "solves up to 24"),
        ("greedy --moves f5f5", "--moves"),
        ("greedy --from two.txt", "--game N"),
        ("greedy --from two.txt --game 3", "the last is 2"),
        ("greedy --from two.txt --game 1 --moves f5", "keep one"),
        ("greedy --from missing.txt", "missing.txt"),
        ("gtp:true --from set.obf", "cannot set up a position"),
        ("greedy --from set.obf --size 6", "leave --size out"),
        ("greedy --game 1", "--from FILE"),
        ("greedy --coach random", "no values"),
        ("greedy --colour red", "white"),
    ],
)
def test_bad_starts(arguments, saying):
    Path("two.txt").write_text("f5d6\nf5f6\n")
    Path("set.obf").write_text("OX-------------- O\n")
    assert fails("play", *arguments.split(), saying=saying).stdout == ""
