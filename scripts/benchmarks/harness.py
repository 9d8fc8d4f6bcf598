"""What the benchmarks share. They run $FLIPFARM, or else build/flipfarm."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FLIPFARM") or ROOT / "build" / "flipfarm").resolve()


def start(*arguments: object) -> subprocess.Popen[bytes]:
    words = [str(word) for word in (PROGRAM, *arguments, "--json")]
    return subprocess.Popen(words, stdout=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes]) -> dict[str, Any]:
    """The command's result, with `peak_megabytes` and `cpu_seconds` added."""
    assert process.stdout
    output = process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise SystemExit(f"{process.args!r} failed")
    result: dict[str, Any] = json.loads(output)
    result["peak_megabytes"] = usage.ru_maxrss / 1024
    result["cpu_seconds"] = usage.ru_utime + usage.ru_stime
    return result


def flipfarm(*arguments: object) -> dict[str, Any]:
    return finish(start(*arguments))
