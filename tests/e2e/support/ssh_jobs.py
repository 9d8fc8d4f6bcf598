"""A short job for tests of SSH hosts."""

import functools

from support import run_json

SHORT = ("selfplay", "random", "--games", 200)


@functools.cache
def digest(job):
    return run_json(*job, "--worker", "threads:1")["digest"]


def play(*options, **more):
    """Checks that it has the digest of a local job, and returns its workers."""
    result = run_json(*SHORT, *options, **more)
    assert result["digest"] == digest(SHORT)
    return result["workers"]


def on(rig, host, **query):
    return ("--worker", host.url(threads=1, **query), *rig.options)
