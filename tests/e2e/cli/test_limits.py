"""Input past a limit of docs/commands.md is refused, with its cause and under a cap on memory."""

import functools
import os
import re
import resource
import select
import shlex
import struct
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE, command_line, fails, frames, need, redis_server, run, wait_for

pytestmark = pytest.mark.no_sanitizer

KIB, MIB = 1 << 10, 1 << 20
CAP = 128 * MIB
BLAS_BUFFER = 128 * MIB
WORKER = ["worker", "--stdio", "--threads", 1]
GAMES = ["selfplay", "random", "--size", 4, "--games", 10]
DEEP = b"[" * 100_000
HEARTBEAT = frames.frame(frames.HEARTBEAT, bytes(8))


@pytest.fixture(autouse=True)
def _keep_openblas_small(monkeypatch):
    """It reserves memory for each thread when it is loaded."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


@functools.cache
def reserved_by_openblas():
    """Debian 13's reserves a buffer before main(), and retries for ever if it cannot."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command_line("gtp", "random"), **pipes) as idle:
        idle.stdin.write(b"name\n")
        idle.stdin.flush()
        assert idle.stdout.readline()
        status = Path(f"/proc/{idle.pid}/status").read_text()
    return int(re.search(r"VmData:\s*(\d+)", status)[1]) * KIB // BLAS_BUFFER * BLAS_BUFFER


def capped(cap=CAP):
    """Options under which the program aborts if it asks for more memory."""
    cap += reserved_by_openblas()
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))}


def safetensors(header):
    return struct.pack("<Q", len(header)) + header


def convert(ending):
    return ["convert", "in", "out.jsonl", "--from", ending]


WEIGHTS = ["selfplay", "./in"]
IMPORT = ["import", "in", "out.safetensors"]
CONFIG = [*GAMES, "--config", "in"]
HOSTS = [*GAMES, "--hosts", "in"]
CREDENTIALS = ["cloud", "list", "--project", "p", "--zone", "z", "--credentials", "in"]

# The command, the file's contents, and what the error says.
FILES = {
    "line": (convert("txt"), lambda: b"f5" + b" " * MIB, "limit of 1048576 bytes"),
    "ggf game": (convert("ggf"), lambda: b"(;C[" + b"a\n" * 40 * KIB, "limit of 65536 bytes"),
    "ggf nesting": (convert("ggf"), lambda: b"(;C" + DEEP, "limit of 65536 bytes"),
    "pgn comment": (convert("pgn"), lambda: b"f5 {" + b"a\n" * 70 * KIB, "limit of 65536 bytes"),
    "pgn nesting": (convert("pgn"), lambda: b"f5 " + b"(" * 70 * KIB, "limit of 65536 bytes"),
    "tag": (convert("ggf"), lambda: b"(;PB[" + b"a" * 256 + b"];)", "limit of 255 bytes"),
    "jsonl nesting": (convert("jsonl"), lambda: b'{"a":' + DEEP, "limit of 1000 levels"),
    "wthor count": (convert("wtb"), lambda: b"\x14\1\1\1" + b"\xff" * 4 + bytes(8), "too short"),
    "config size": (CONFIG, lambda: b"{" + b"\n" * MIB + b"}", "limit of 1048576 bytes"),
    "config list": (
        CONFIG,
        lambda: b'{"worker":[' + b'"threads:1",' * 10_001 + b"]}",
        "10000 items",
    ),
    "config nesting": (CONFIG, lambda: b'{"worker":' + DEEP, "expected a JSON object"),
    "hosts": (HOSTS, lambda: b"127.0.0.1:1\n" * 4097, "at most 4096 hosts"),
    "credentials size": (CREDENTIALS, lambda: b"{" + b"\n" * 64 * KIB + b"}", "up to 64 KiB"),
    "credentials nesting": (CREDENTIALS, lambda: b'{"a":' + DEEP[:2000], "a JSON object"),
    "header size": (WEIGHTS, lambda: struct.pack("<Q", MIB + 1) + b"{", "limit of 1048576 bytes"),
    "header nesting": (WEIGHTS, lambda: safetensors(b'{"a":' + DEEP), "limit of 1000 levels"),
    "header nodes": (WEIGHTS, lambda: safetensors(b'{"a":[' + b"0," * 500_000 + b"0]}"), "import"),
    "net size": (
        WEIGHTS,
        lambda: safetensors(
            b'{"__metadata__":{"format":"flipfarm","format_version":"1","board_size":"8",'
            b'"architecture":"resnet:20x65536"}}'
        ),
        "up to 256",
    ),
    "tensor shape": (
        IMPORT,
        lambda: safetensors(
            b'{"stem.weight":{"shape":[2000000000]},"hidden.weight":{"shape":[1,1,8,8]},'
            b'"blocks.0.conv1.weight":{"shape":[1]}}'
        ),
        "up to 256",
    ),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_past_a_limit_is_refused(case):
    arguments, contents, cause = FILES[case]
    Path("in").write_bytes(contents())
    fails(*arguments, saying=cause, **capped())


@pytest.mark.parametrize(("arguments", "limit"), [(WEIGHTS, 256 * MIB), (IMPORT, 1024 * MIB)])
def test_large_weights_are_refused_unread(arguments, limit):
    Path("in").write_bytes(safetensors(b"{}"))
    os.truncate("in", limit + 1)
    fails(*arguments, saying=f"limit of {limit} bytes", **capped())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *[(command, "no safetensors header") for command in (WEIGHTS, IMPORT)],
        *[(convert(ending), "not a text file") for ending in ("txt", "ggf", "pgn", "jsonl")],
        *[(command, "not a text file") for command in (["solve", "in"], CONFIG, CREDENTIALS)],
        (convert("wtb"), "too long"),
    ],
)
def test_an_endless_file_is_refused(arguments, cause):
    Path("in").symlink_to("/dev/zero")
    fails(*arguments, saying=cause, **capped())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["selfplay", "a" * 4096], "4095 bytes at most"),
        (["selfplay", "gtp:" + "a" * 2048], "2047 bytes at most"),
        ([*GAMES, "--worker", "threads:1025"], "from 1 to 1024"),
        ([*GAMES, "--worker", "ssh://127.0.0.1:1?image=" + "a" * 1000], "at most 1000 bytes"),
        ([*GAMES, *[f"--worker=redis://127.0.0.1:{port}" for port in range(1, 66)]], "64 shards"),
        (["selfplay", "random", "--games", 100_000_001], "to 100000000"),
    ],
)
def test_a_name_or_number_past_a_limit_is_refused(arguments, cause):
    fails(*arguments, saying=cause, **capped())


@pytest.mark.parametrize(
    ("protocol", "after", "answers"),
    [
        ("gtp", "name", "? line too long\n\n= flipfarm\n\n"),
        ("nboard", "ping 1", "status Refused a line of more than 65536 bytes\npong 1\n"),
    ],
)
def test_a_server_refuses_a_line_larger_than_its_memory_and_goes_on(protocol, after, answers):
    cap = 32 * MIB
    result = run(protocol, "random", input="a" * cap + f"\n{after}\n", **capped(cap))
    assert result.stdout == answers


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("gtp:cat /dev/zero", "a line of more than 65536 bytes"),
        ("gtp,timeout=0.2s:yes =", "hung"),
        ("nboard,timeout=0.2s:1:yes status", "hung"),
        ("gtp,timeout=0.2s:sh -c 'yes >&2'", "hung"),
    ],
)
def test_an_engine_that_never_stops_talking_is_ended(player, cause):
    fails("duel", "random", player, "--games", 2, "--worker", "threads:1", saying=cause, **capped())


def worker_output(stream, code):
    """What a worker sends to a manager that says this and no more."""
    Path("in").write_bytes(stream)
    with Path("in").open("rb") as source, Path("out").open("wb") as sink:
        run(*WORKER, stdin=source, stdout=sink, code=code, **capped())
    return Path("out").read_bytes()


@pytest.fixture
def hello():
    return frames.first_frame(worker_output(b"", 0))


def job(tag=1):
    """Episodes of a net that never comes, so that they stay in the queue."""
    net = struct.pack("<BBBIBf32sfI", 4, 0, 0, 1, 0, 1, bytes(32), 0, 0)
    spec = struct.pack("<IBBQ", 1, 0, 4, 0) + net + bytes(10)
    body = frames.part(b"games") + bytes(9) + frames.part(spec) + frames.part(bytes(32))
    return frames.frame(frames.JOB, body, tag)


def assign(count):
    body = struct.pack("<II", 0, count) + frames.part(frames.part(b"") * count)
    return frames.frame(frames.ASSIGN, body, tag=1)


FROM_MANAGER = {
    "banner": (b"a" * 65 * KIB, b"over 65536 bytes"),
    "frame": (frames.header(frames.HEARTBEAT, 2**32 - 1), b"over the limit of 1048576"),
    "assign": (assign(65), b"malformed"),
    "queue": (job() + assign(64) * 257, b"limit of 16384 waiting tasks"),
    "jobs": (b"".join(map(job, range(1, 258))), b"limit of 256 jobs"),
}


@pytest.mark.parametrize("case", FROM_MANAGER)
def test_a_worker_leaves_a_manager_that_passes_a_limit(case):
    stream, cause = FROM_MANAGER[case]
    assert cause in worker_output(stream, 1)


def test_a_worker_rejects_a_blob_over_the_limit():
    header = struct.pack("<I32s", 256 * MIB + 1, b"")
    chunk = frames.frame(frames.CHUNK, struct.pack("<32sI", b"", 0) + frames.part(header))
    assert b"over the limit of 268435456" in worker_output(chunk, 0)


def serve(address):
    body = struct.pack("<48sII", b"", 1, 60_000) + frames.part(address) + bytes(2 + 32)
    return frames.frame(frames.SERVE, body)


def test_a_worker_turns_down_a_65th_relay_transfer():
    output = worker_output(serve(b"127.0.0.1") * 65 + HEARTBEAT * 2000, 0)
    assert output.count(b"limit of 64 relay transfers") == 1


def test_a_worker_stops_reading_a_manager_that_does_not_read():
    """Each request gets a longer refusal, and the worker has to keep those."""
    request = serve(b"no address")
    block = request * (select.PIPE_BUF // len(request))
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **capped()}
    with subprocess.Popen(command_line(*WORKER), bufsize=0, **options) as worker:
        sent = 0
        while sent < CAP:
            if not select.select([], [worker.stdin], [], 0.5 if sent > MIB else PATIENCE)[1]:
                break
            sent += worker.stdin.write(block)
        is_alive = worker.poll() is None
        worker.kill()
    assert is_alive
    assert MIB < sent < 16 * MIB


FLOODS = {
    "heartbeats": HEARTBEAT,
    "old results": frames.frame(frames.RESULT, frames.part(b""), tag=2**63),
    "old errors": frames.frame(frames.ERROR, b"\2" + frames.part(b"a"), tag=2**63),
    "warnings": frames.frame(frames.WARNING, b"\2" + frames.part(b"a")),
}


def loses_worker(start, script, cause):
    program = start(*GAMES, "--worker", f"exec:sh -c {shlex.quote(script)}", **capped())
    program.wait_for(lambda: cause in program.stderr, "the loss")
    assert len(program.stderr) < 10 * KIB


@pytest.mark.parametrize("case", FLOODS)
def test_a_worker_that_floods_the_manager_is_dropped(start, hello, case):
    Path("hello").write_bytes(hello)
    Path("flood").write_bytes(FLOODS[case] * 50_000)
    loses_worker(start, "cat hello; while cat flood; do :; done", "1000 messages a second")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exec cat /dev/zero", "over 65536 bytes"),
        (f"head -c {2 * CAP} /dev/zero >&2; echo last words >&2; exit 1", "last words"),
    ],
)
def test_the_output_of_a_command_that_is_no_worker_is_not_kept(start, script, cause):
    loses_worker(start, script, cause)


def test_a_worker_that_outruns_the_manager_in_a_pool_is_dropped(start, tmp_path):
    need(redis_server.is_available(), "the package redis-server is not installed")
    with redis_server.Server(tmp_path / "redis") as redis:
        program = start(*GAMES, "--worker", redis.url(), **capped(4 * CAP))
        stream = wait_for(lambda: redis.call("KEYS", "*:games:*"), "the manager's stream")[0]
        for kind, data in ("join", "loud"), ("frames", "a" * (64 * MIB + 1)):
            redis.call("XADD", stream, "*", "session", "v", kind, data)
        program.wait_for(lambda: "limit of 64 MiB" in program.stderr, "the loss")


def test_a_tool_that_never_stops_printing_is_ended(tmp_path, monkeypatch):
    Path("kubectl").write_text("#!/bin/sh\nexec cat /dev/zero\n")
    Path("kubectl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    arguments = ["deploy", "kubernetes", "status", "a"]
    fails(*arguments, saying="limit of 256 MiB", code=1, **capped(5 * CAP))
