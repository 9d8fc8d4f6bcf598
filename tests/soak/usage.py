"""Samples of each process's memory, open files and threads, and whether they stay flat."""

import collections
import contextlib
import os
import re
import statistics
from pathlib import Path

# Growth that is allowed: a share of the earlier level, and an amount. Megabytes move by a model or
# two as jobs change, and files and threads as workers come and go.
ALLOWED = {"megabytes": (0.1, 16), "files": (0, 4), "threads": (0, 2)}
SHORTEST_JUDGED = 120  # seconds; in a shorter life, the start cannot be told from a leak


class Usage:
    def __init__(self):
        self.lives = collections.defaultdict(list)

    def sample(self, now, name, pid):
        with contextlib.suppress(OSError, KeyError):  # it has just ended
            status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
            self.lives[name, pid].append(
                {
                    "time": now,
                    "megabytes": int(status["VmRSS"]) / 1024,
                    "files": len(os.listdir(f"/proc/{pid}/fd")),
                    "threads": int(status["Threads"]),
                }
            )

    def longest_lives(self):
        """For each part: the medians of the second and of the last quarter of its longest life."""
        longest = {}
        for (name, _), samples in self.lives.items():
            longest[name] = max(longest.get(name, []), samples, key=len)
        rows = []
        for name, samples in longest.items():
            quarter = len(samples) // 4
            if quarter > 0:
                spans = samples[quarter : 2 * quarter], samples[-quarter:]
                levels = {
                    key: [round(statistics.median(s[key] for s in span)) for span in spans]
                    for key in ALLOWED
                }
                seconds = round(samples[-1]["time"] - samples[0]["time"])
                rows.append({"part": name, "seconds": seconds, **levels})
        return rows


def leaks(rows):
    return [
        f"{row['part']}: {key} grew from {row[key][0]} to {row[key][1]}"
        for row in rows
        for key, (share, amount) in ALLOWED.items()
        if row["seconds"] >= SHORTEST_JUDGED and row[key][1] > row[key][0] * (1 + share) + amount
    ]
