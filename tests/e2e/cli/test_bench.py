"""bench says what it measured, and refuses what it would not measure."""

from support import fails, run


def test_it_names_the_budget_of_a_move():
    run("train", "run", "--size", 4, "--games", 2, "--iterations", 1, "--eval-every", 0)
    assert "at 5 a move" in run("bench", "run,sims=5", "--time", "0.001s").stdout
    assert "on a clock" in run("bench", "run,time=0.001s", "--time", "0.001s").stdout


def test_workers_are_refused():
    fails("bench", "--worker", "threads:1", saying="leave out --worker")
