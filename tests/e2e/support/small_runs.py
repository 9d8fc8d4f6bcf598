"""Runs that take a moment, for tests that train many times."""

from support import run_json

# A small net, and a window so short that games are dropped.
RUN = ["--size", 4, "--net", "resnet:1x16", "--games", 40, "--sims", 2, "--uses", 0.2]
RUN += ["--batch", 32, "--window", 1000, "--keep", 1, "--eval-every", 0, "--trainer-threads", 1]
ALONE = ["--worker", "threads:1"]


def train(folder, iterations, *options):
    result = run_json("train", folder, *RUN, *ALONE, "--iterations", iterations, *options)
    return result["weights_sha256"], result["games"], result["evaluations"]


def iterations_of(folder):
    return run_json("status", folder)["iterations"]
