"""Training really makes a strong player. Runs are bounded by iterations, so they repeat."""

import subprocess

import pytest

from support import command_line, run, run_json

SQUARES = [column + row for row in "1234" for column in "abcd"]


class Engine:
    def __init__(self, process):
        self.process = process

    def ask(self, command):
        """The answer, or None for a refusal."""
        print(command, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        self.process.stdout.readline()
        return answer[1:].strip() if answer.startswith("=") else None

    def replay(self, moves):
        self.ask("clear_board")
        return all(self.ask(f"play {colour} {move}") is not None for colour, move in moves)

    def endings(self, moves):
        """The final score of every game in which Black tries everything after `moves`."""
        replies = [square for square in SQUARES if self.replay([*moves, ("b", square)])]
        for reply in replies or [None]:
            line = [*moves, ("b", reply)] if reply else moves
            self.replay(line)
            move = self.ask("genmove w").lower()
            if move != "pass":
                yield from self.endings([*line, ("w", move)])
            elif reply:
                yield from self.endings(line)
            else:
                yield self.ask("final_score")


@pytest.mark.slow
@pytest.mark.parametrize("sims", [0, 32])
def test_a_4x4_net_wins_as_white_against_every_reply_without_the_solver(made_once, sims):
    settings = ["--size", 4, "--exact", 0, "--iterations", 12]
    folder = made_once("4x4-run", lambda path: run("train", path, *settings))
    words = command_line("gtp", f"{folder},sims={sims},exact=0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes) as process:
        scores = list(Engine(process).endings([]))
    assert len(scores) >= 20
    assert all(score.startswith("W+") for score in scores), scores


@pytest.mark.slow
def test_a_short_run_beats_grhino(grhino, data_file, short_run):
    player = f"{short_run},sims=400,exact=12"
    openings = ["--openings", data_file("xot-large.txt")]
    result = run_json("duel", player, grhino(3), "--games", 40, *openings)
    assert result["score"] >= 0.75


@pytest.mark.slow
def test_a_short_run_has_no_blind_spot_for_greedy(short_run):
    result = run_json("duel", short_run, "greedy", "--games", 1000)
    assert result["games"] == 1000
    assert result["losses"] <= 2
