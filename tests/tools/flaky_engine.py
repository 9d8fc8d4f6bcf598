"""A GTP engine for 8x8 that plays its first legal move, and fails on cue.

    flaky_engine.py PERCENT KIND,KIND... LOG

The opening and the colour decide whether it fails in a game, how, and at which of its moves. Just
before, it adds the kind and the game's moves to LOG.
"""

import os
import random
import sys
import time

PERCENT, KINDS, LOG = float(sys.argv[1]), sys.argv[2].split(","), sys.argv[3]
STEPS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
SQUARES = {f"{'abcdefgh'[x]}{y + 1}": (x, y) for y in range(8) for x in range(8)}


def turned(board, square, colour):
    found = []
    for step_x, step_y in STEPS:
        line, at = [], (square[0] + step_x, square[1] + step_y)
        while board.get(at, colour) != colour:
            line.append(at)
            at = (at[0] + step_x, at[1] + step_y)
        found += line if at in board else []
    return found


class Game:
    def __init__(self):
        self.board = {(3, 3): "white", (4, 4): "white", (3, 4): "black", (4, 3): "black"}
        self.moves, self.kind, self.countdown = [], None, None

    def play(self, colour, name):
        square = SQUARES[name]
        self.board.update(dict.fromkeys([square, *turned(self.board, square, colour)], colour))
        self.moves.append(name)

    def answer(self, colour):
        if self.countdown is None:
            chance = random.Random(colour + "".join(self.moves))
            self.kind = chance.choice(KINDS) if 100 * chance.random() < PERCENT else None
            self.countdown = chance.randrange(1, 4)
        self.countdown -= 1
        if self.kind and self.countdown < 0:
            return self.fail()
        for name, square in SQUARES.items():
            if square not in self.board and turned(self.board, square, colour):
                self.play(colour, name)
                return name
        return "pass"

    def fail(self):
        with open(LOG, "a") as log:
            log.write(f"{self.kind} {''.join(self.moves)}\n")
        print(f"about to fail by {self.kind} \x1b[2J]}}", file=sys.stderr, flush=True)
        if self.kind == "crash":
            os._exit(3)
        if self.kind in ("hang", "time"):
            time.sleep(600)
        return {"illegal": "d4", "resignation": "resign"}[self.kind]


game = Game()
for line in sys.stdin:
    command, *words = line.split()
    reply = ""
    if command == "clear_board":
        game = Game()
    elif command == "play":
        game.play(*words)
    elif command == "genmove":
        reply = game.answer(*words)
    print(f"= {reply}\n", flush=True)
