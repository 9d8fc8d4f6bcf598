"""The NBoard server, and matches against engines that speak NBoard."""

import shlex
import subprocess
from pathlib import Path

import pytest

from support import command_line, fails, run, run_json
from support.engines import BLACK_MUST_PASS, engine_command, expect_engines_to_end

ONE_THREAD = ("--games", 2, "--worker", "threads:1")
# Black loses by 10, with h1 or h4.
ENDGAME = "*OOOO-O-*OOO-OO-*OOOOOO*****OOO-**OO*O**OOOO*O*OO***O*OOO*-****O *"


def answers(*arguments, commands):
    lines = run("nboard", *arguments, input="\n".join(commands)).stdout.splitlines()
    return [line for line in lines if line not in {"status", "status Thinking", "status Analysing"}]


def server(player):
    return shlex.join(command_line("nboard", player))


def fake_engine(on_go, settings=""):
    cases = f'go) {on_go} ;;\nping*) echo "pong ${{line#ping }}" ;;'
    return f"nboard{settings}:3:{engine_command(cases)}"


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nboard") / "run"
    run("train", folder, "--iterations", 1, "--games", 4, "--sims", 2)
    return folder


@pytest.mark.threads
@pytest.mark.parametrize(
    ("served", "direct"),
    [("minimax,exact=6", "minimax,depth=3,exact=6"), ("minimax,depth=1", "minimax,depth=1")],
)
def test_a_served_player_plays_the_same_games(served, direct):
    Path("openings.txt").write_text(f"{BLACK_MUST_PASS}\nf5d6\nf5f6\nf5f4\n")
    match = ["greedy", "--games", 8, "--openings", "openings.txt", "--worker", "threads:2"]
    result = run_json("duel", f"nboard:3:{server(served)}", *match)
    assert result["digest"] == run_json("duel", direct, *match)["digest"]
    assert not result["repeatable"]


def test_the_depth_gives_mcts_its_simulations(net):
    result = run_json("duel", f"nboard:1:{server(f'{net},root=puct')}", "greedy", *ONE_THREAD)
    assert result["digest"] == run_json("duel", f"{net},sims=100", "greedy", *ONE_THREAD)["digest"]


def test_the_depth_limits_alpha_beta(net):
    hints = answers(net, commands=["set depth 1", "hint 1", "set depth 5", "hint 1"])
    shallow, deep = (hint.split()[1] for hint in hints)
    assert len(shallow) == len("F5") < len(deep)


def test_chatter_and_answers_with_spaces_are_understood():
    Path("chatty").write_text(
        "echo '=== A1'; echo pong 99\n"
        f"{server('greedy')} | sed -u 's/^=== .*/nodestats 1 0.1\\n\\n& -2.00 0.1\\r/'\n"
    )
    result = run_json("duel", "nboard:1:sh chatty", "random", *ONE_THREAD)
    assert result["digest"] == run_json("duel", "greedy", "random", *ONE_THREAD)["digest"]


def test_hints_are_exact_near_the_end():
    hints = answers("perfect", "--size", 4, commands=["hint 2"])
    for hint, move in zip(hints, ["B1", "A2"], strict=True):
        word, line, *value = hint.split()
        assert (word, line[:2], value) == ("search", move, ["-10.00", "0", "100%"])
        game = run_json(
            "play", "greedy", "--size", 4, "--colour", "black", "--moves", line, input=""
        )
        assert game["margin"] == -10


def test_a_game_without_set_is_taken():
    case = Path(__file__).parents[2] / "cases/game-without-set.nboard"
    hints = answers("minimax", commands=[case.read_text()])[1:]
    assert hints == ["search H1H4F1E2H2C8 -10.00 0 100%"]


def test_analyze_values_each_position_for_its_mover():
    moves = [f"move {move}" for move in ("h1", "h4", "f1", "c8", "h2", "e2")]
    lines = answers("minimax", commands=[f"set game (;BO[8 {ENDGAME}];)", *moves, "analyze"])
    values = [-10, 10, -10, 10, -4, 10, -10]  # c8 and h2 each lose 6
    assert lines[::-1] == [f"analysis {made} {value}.00" for made, value in enumerate(values)]


def test_analyze_counts_passes(net):
    moves = [f"move {BLACK_MUST_PASS[i : i + 2]}" for i in range(0, 16, 2)]
    lines = answers(f"{net},sims=2", commands=[*moves, "move PA", "move e3", "analyze"])
    values = {int(made): float(value) for _, made, value in map(str.split, lines)}
    assert sorted(values) == list(range(11))
    assert values[8] == -values[9]


def test_a_net_ranks_its_moves_and_keeps_to_its_size(net):
    commands = ["set game (;TY[6];)", "hint 1", "set game (;B[F5];)", "hint 60"]
    refusal, no_hint, *hints = answers(net, commands=commands)
    assert refusal == "status Refused set game: this net plays on 8x8 only"
    assert no_hint.startswith("status Refused hint")
    assert {hint.split()[1][:2] for hint in hints} == {"F4", "D6", "F6"}
    values = [float(hint.split()[2]) for hint in hints]
    assert values == sorted(values, reverse=True)


@pytest.mark.threads
@pytest.mark.parametrize("command", ["go", "hint 4", "analyze"])
def test_a_ping_cuts_a_search_short(net, command):
    ending = "set game (;BO[8 *O------" + " --------" * 7 + " *];)"
    commands = [command, "ping 5", ending, "move C1", "go"]
    assert answers(f"{net},time=24h", commands=commands) == ["pong 5", "=== PA"]


@pytest.mark.threads
def test_a_search_on_a_clock_ends_at_a_ping_or_ctrl_c(start, net):
    engine = start("nboard", f"{net},time=24h", stdin=subprocess.PIPE, bufsize=0)
    with engine.process.stdin as commands:
        commands.write(b"go\n")
        engine.wait_for(lambda: "Thinking" in engine.stdout, "the search")
        commands.write(b"ping 1\nhint 1\n")
        engine.wait_for(lambda: "Analysing" in engine.stdout, "the second search")
        assert engine.stdout == "status Thinking\nstatus\npong 1\nstatus Analysing\n"
        engine.interrupt()


def test_goes_on_after_a_huge_line_and_stops_at_quit():
    commands = ["go " + "x" * 3_000_000, "ping 1", "quit", "ping 2"]
    assert answers("random", commands=commands) == [
        "status Refused a line of more than 65536 bytes",
        "pong 1",
    ]


@pytest.mark.parametrize(
    ("player", "saying"),
    [
        ("nboard:./ntest x", "the depth in 'nboard:DEPTH:PROGRAM OPTIONS'"),
        ("nboard:61:cat", "from 1 to 60"),
        ("nboard:4", "the command is missing"),
        ("nboard,sims=4:4:cat", "takes time=, tc=, grace=, timeout="),
        ("gtp,time=0s:cat", "time: expected"),
        ("nboard:4:./missing", "cannot start"),
        ("nboard:4:sh -c 'echo no weights; exit 1'", ["crashed", "no weights"]),
        ("nboard,timeout=0.2s:4:yes", ["hung", "within 0.2s", "y | y"]),
    ],
)
def test_engines_that_never_get_going(player, saying):
    fails("duel", "random", player, *ONE_THREAD, saying=saying)


def test_refuses_what_the_protocol_cannot_do():
    fails("duel", "random", "nboard:4:cat", "--size", 6, saying="8x8 only")
    fails("nboard", "nboard:4:cat", saying="an engine already")


@pytest.mark.parametrize(
    ("on_go", "settings", "saying"),
    [
        ("echo status dying; exit 3", "", ["crashed", "code 3", "status dying"]),
        ("echo === D4/1.0/0.1", "", ["illegal move d4"]),
        ("echo === PA", "", ["illegal move pass"]),
        ("echo === sorry", "", ["not a move", "=== sorry"]),
        ("echo === resign", "", ["resigned", "=== resign"]),
        ("yes status busy", ",timeout=2s", ["hung", "'go' within 2s", "status busy"]),
        ("echo deep; wait", ",time=1s,grace=0.1s", ["overran its clock", "of 0.1s", "deep"]),
    ],
    ids=["crash", "illegal", "pass", "nonsense", "resign", "hang", "clock"],
)
def test_a_faulty_engine_fails_the_match(on_go, settings, saying):
    match = ["duel", "random", fake_engine(on_go, settings), *ONE_THREAD]
    assert fails(*match, code=1, saying=saying).stdout == ""
    expect_engines_to_end()


def test_the_position_of_a_fault_can_be_read_back():
    Path("openings.obf").write_text(ENDGAME + ";\n")
    match = ["duel", "perfect", fake_engine("exit"), "--openings", "openings.obf", *ONE_THREAD]
    message = fails(*match, code=1, saying="game 1: after ").stderr
    Path("fault.txt").write_text(message.split("game 1: after ")[1].split(": the engine")[0])
    game = run_json("play", "perfect", "--from", "fault.txt", "--colour", "white")
    assert (game["start"], game["moves"]) == (ENDGAME.replace("*", "X"), "h1")


def test_the_engine_is_told_its_depth_its_clock_and_the_pass():
    Path("openings.txt").write_text(BLACK_MUST_PASS + "\n")
    match = ["duel", "random", fake_engine("exit", ",time=90s"), "--openings", "openings.txt"]
    fails(*match, *ONE_THREAD, code=1, saying="crashed")
    log = Path("log").read_text().splitlines()
    assert log[:2] == ["nboard 2", "set depth 3"]
    assert "TI[01:30/01:30]" in log[3]
    assert log[3].endswith("W[c1]B[PA];)")
