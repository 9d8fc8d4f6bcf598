"""Stands before the real kubectl and records its command lines in $SPY_FOLDER/calls.

No pod runs, so it also does what a kubelet would: a shuttle that is created starts, and `exec` runs
the script here, with $SPY_FOLDER/data for the volume.
"""

import json
import os
import subprocess
import sys
from pathlib import Path


def main(kubectl, *words):
    folder = Path(os.environ["SPY_FOLDER"])
    with (folder / "calls").open("a") as calls:
        print(json.dumps(words), file=calls)
    if "exec" in words:
        return subprocess.call(["sh", "-c", words[-1].replace("/data", str(folder / "data"))])
    if "create" not in words:
        return subprocess.call([kubectl, *words])
    text = sys.stdin.read()
    code = subprocess.run([kubectl, *words], input=text, text=True, check=False).returncode
    made = json.loads(text)
    if code or made["kind"] != "Pod":
        return code
    patch = ["patch", "pod", made["metadata"]["name"], "--subresource=status", "--type=merge"]
    running = json.dumps({"status": {"phase": "Running"}})
    return subprocess.call([kubectl, *words[: words.index("create")], *patch, "-p", running])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
