#!/usr/bin/env python3
"""What more machines buy. Each is a container with a tenth of a core. It needs Docker.

One machine runs `train` with the defaults. N are a manager that plays nothing and N SSH hosts with
one thread, which relay to each other. Times count from the start of `train`. The results go to
WORK/scaling.json and WORK/scaling.svg. The same command goes on after a stop; to measure a run
again, delete its folder in WORK.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import harness
import machines
import plot
from harness import CORE_SHARE, Figures
from machines import Machine

SAMPLE_SECONDS = 1


def read_counters(manager: Machine, hosts: Sequence[Machine]) -> Figures:
    received, sent = manager.traffic()
    return {
        "time": time.time(),
        "manager_cpu_seconds": manager.cpu_seconds(),
        "workers_cpu_seconds": sum(host.cpu_seconds() for host in hosts),
        "computer_cpu_seconds": machines.host_cpu_seconds(),
        "bytes_in": received,
        "bytes_out": sent,
        "bytes_among_workers": sum(host.traffic()[1] for host in hosts) - received if hosts else 0,
    }


def growth(before: Figures, after: Figures) -> Figures:
    return {key: after[key] - before[key] for key in before if key != "time"}


def watch_training(run: Path, farm: Sequence[Machine], options: Sequence[object]) -> Figures:
    manager, *hosts = farm
    used, peaks = [it.cpu_seconds() for it in farm], [0.0] * len(farm)
    samples = [read_counters(manager, hosts)]
    with harness.start("train", run, *options, prefix=["docker", "exec", manager.name]) as process:
        try:
            while process.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=SAMPLE_SECONDS)
                samples.append(read_counters(manager, hosts))
                peaks = [max(peak, it.megabytes()) for peak, it in zip(peaks, farm)]
            result = harness.finish(process)
        finally:
            process.kill()
    began, seconds = samples[0]["time"], samples[-1]["time"] - samples[0]["time"]
    iterations, before = [], samples[0]
    for line in harness.iterations_of(run):
        after = harness.counters_at(samples, line["time"])
        iterations.append({**line, "wall_seconds": line["time"] - began, **growth(before, after)})
        before = after
    return {
        **{key: result[key] for key in ("games", "weights", "best_iteration", "workers")},
        "seconds": seconds,
        **growth(samples[0], samples[-1]),
        "containers": [
            {"busy": (it.cpu_seconds() - start) / CORE_SHARE / seconds, "peak_megabytes": peak}
            for it, start, peak in zip(farm, used, peaks)
        ],
        "iterations": iterations,
    }


def train(folder: Path, count: int, options: Sequence[object]) -> Figures:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    image = machines.make_image()
    with contextlib.ExitStack() as stack:
        keys = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        machines.make_keys(keys)
        started = partial(machines.started, image, keys)
        hosts = [stack.enter_context(started()) for _ in range(count if count > 1 else 0)]
        if hosts:
            lines = (f"{it.address}?threads=1&network=lan&address={it.address}\n" for it in hosts)
            (keys / "hosts").write_text("".join(lines))
            login = ["--ssh-key=/keys/user", "--known-hosts=/keys/known_hosts"]
            options = [*options, "--hosts=/keys/hosts", *login]
        manager = stack.enter_context(started(folder))
        return watch_training(folder / "run", [manager, *hosts], options)


def rate(run: Figures, reference: str, options: argparse.Namespace) -> list[Figures]:
    """The kept nets nearest to the end, to half of that time, to a quarter and so on."""
    times = {it["iteration"]: it["wall_seconds"] for it in run["iterations"]}
    files = Path(run["weights"]).parent.glob("*.safetensors")
    nets = {int(it.stem): str(it) for it in files if 0 < int(it.stem) <= run["best_iteration"]}
    targets = (times[max(nets)] / 2**halvings for halvings in range(options.points))
    chosen = {min(nets, key=lambda it: abs(math.log(times[it] / target))) for target in targets}
    return [
        {"iteration": it, "wall_seconds": times[it]}
        | (
            harness.elo(options.work, nets[it], reference, options.games)
            if nets[it] != reference
            else {"elo": 0, "elo_low": 0, "elo_high": 0}
        )
        for it in sorted(chosen)
    ]


def megabytes_moved(figures: Figures, iterations: int = 1) -> str:
    keys = "bytes_in", "bytes_out", "bytes_among_workers"
    return " / ".join(f"{figures[key] / iterations / 1e6:.1f}" for key in keys)


def summarise(run: Figures, one: Figures | None) -> dict[str, str]:
    inside = run["manager_cpu_seconds"] + run["workers_cpu_seconds"]
    manager, *hosts = run["containers"]
    busy, peaks = [it["busy"] for it in hosts], [it["peak_megabytes"] for it in hosts]
    gain = run["games"] / one["games"] if one else 0
    return {
        "Wall seconds": f"{run['seconds']:.0f}",
        "Iterations": str(len(run["iterations"])),
        "Games": f"{run['games']:,}",
        "Times one machine's": f"{gain:.2f}" if one else "",
        "The same, for each second": f"{gain * one['seconds'] / run['seconds']:.2f}" if one else "",
        "Elo against one machine": harness.elo_text(run["curve"][-1]) if "curve" in run else "",
        "Manager's share of CPU time": f"{run['manager_cpu_seconds'] / inside:.1%}",
        "Manager busy": f"{manager['busy']:.0%}",
        "Workers busy": f"{min(busy):.0%} to {max(busy):.0%}" if hosts else "",
        "Manager's peak MB": f"{manager['peak_megabytes']:.0f}",
        "Workers' peak MB": f"{min(peaks):.0f} to {max(peaks):.0f}" if hosts else "",
        "Workers' failures": str(sum(it["failures"] for it in run["workers"])),
        "MB an iteration: in / out / among workers": megabytes_moved(run, len(run["iterations"])),
        "The same, in the last": megabytes_moved(run["iterations"][-1]),
        "Cores used outside": f"{(run['computer_cpu_seconds'] - inside) / run['seconds']:.2f}",
    }


def profile(iteration: Figures) -> dict[str, object]:
    times = {key: value for key, value in iteration.items() if key.endswith("_seconds")}
    return {
        "#": iteration["iteration"],
        "games": iteration["games"],
        **{key.removesuffix("_seconds"): f"{value or 0:.2f}" for key, value in times.items()},
        "MB in / out / among": megabytes_moved(iteration),
    }


def draw(runs: dict[str, Figures], path: Path) -> None:
    lines = {
        name: [
            plot.Point("", it["wall_seconds"], it["elo"], it["elo_low"], it["elo_high"])
            for it in run["curve"]
            if None not in it.values()
        ]
        for name, run in runs.items()
    }
    title = "Elo against one machine's last net, with 95% intervals"
    path.write_text(plot.draw_runs(title, lines))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="a folder for runs and figures")
    parser.add_argument("--machines", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--learners", type=int, help="default: one a machine; 0 lets train choose")
    parser.add_argument("--train", type=shlex.split, default=[], help="for farms, as '--lag 1'")
    parser.add_argument("--games", type=int, default=harness.DUEL_GAMES, help="in each duel")
    parser.add_argument("--points", type=int, default=5, help="the most nets of a run to rate")
    parser.add_argument("--no-duels", action="store_true", help="so as not to disturb another run")
    parser.add_argument("--profile", action="store_true", help="print each iteration's figures")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    harness.exit_on_signals()
    runs = {}
    for count in sorted({1, *options.machines}):
        settings = [f"--time={options.minutes:g}m", f"--seed={options.seed}"]
        learners = count if options.learners is None else options.learners
        if count > 1:
            settings += [*([f"--learners={learners}"] if learners else []), *options.train]
        name = f"{count} machines" if count > 1 else "1 machine"
        folder = harness.folder_for(options.work, name, *settings)
        if count in options.machines or (folder / "figures.json").exists():
            method = partial(train, folder, count, settings)
            runs[name] = {"options": settings, **harness.kept(folder / "figures.json", method)}
    one = runs.get("1 machine")
    if one and not options.no_duels:
        for run in runs.values():
            run["curve"] = rate(run, one["weights"], options)
        draw(runs, options.work / "scaling.svg")
    for name, run in runs.items() if options.profile else ():
        print(f"{name}, in seconds")
        harness.print_table([profile(it) for it in run["iterations"]])
    columns = {name: summarise(run, one) for name, run in runs.items()}
    measures = next(iter(columns.values()))
    harness.print_table([{"": it, **{n: c[it] for n, c in columns.items()}} for it in measures])
    harness.write_json(options.work / "scaling.json", runs)


if __name__ == "__main__":
    main()
