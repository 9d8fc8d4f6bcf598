"""What the benchmarks share. They run $FLIPFARM, or else build/flipfarm."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FLIPFARM") or ROOT / "build" / "flipfarm").resolve()


def start(*arguments: object, prefix: Sequence[str] = ()) -> subprocess.Popen[bytes]:
    words = [str(word) for word in (*prefix, PROGRAM, *arguments, "--json")]
    return subprocess.Popen(words, stdout=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes]) -> dict[str, Any]:
    output = process.communicate()[0]
    if process.returncode != 0:
        raise SystemExit(f"{process.args!r} failed")
    result: dict[str, Any] = json.loads(output)
    return result


def flipfarm(*arguments: object) -> dict[str, Any]:
    """The command's result, with `peak_megabytes` and `cpu_seconds` added.

    They come from GNU time, since the peak of Python's own child would include Python's memory.
    """
    with tempfile.NamedTemporaryFile("r") as usage:
        result = finish(start(*arguments, prefix=["time", "-f", "%M %U %S", "-o", usage.name]))
        kilobytes, user, system = map(float, usage.read().split())
    return {**result, "peak_megabytes": kilobytes / 1024, "cpu_seconds": user + system}
