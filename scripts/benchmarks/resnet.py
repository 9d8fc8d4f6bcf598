#!/usr/bin/env python3
"""The residual net beside ONNX Runtime and PyTorch, on one core each, for docs/performance.md.

Run it with a Python that has torch, safetensors, onnx and onnxruntime, and with examples/ in
PYTHONPATH. It takes a few minutes.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import torch
from harness import flipfarm
from onnxruntime import quantization
from speed import Figures, spread
from torch import Tensor

from torch_trainer import Net, Tensors, losses, net_from, read

BATCHES = (1, 4, 16, 64, 256)
TRAINING_BATCH = 256
ONE_THREAD = ("--worker", "threads:1")
GAMES_BY_COST = 3e8  # over a net's multiply-adds


def per_second(work: Callable[[], object], seconds: float) -> float:
    work()
    calls, started = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - started < seconds:
        work()
        calls += 1
    return calls / (time.perf_counter() - started)


def multiply_adds(net: Net) -> int:
    """For one position on 8x8, by direct convolution."""
    weights = {name: it.numel() for name, it in net.named_parameters() if name.endswith("weight")}
    once = ("hidden.weight", "value.weight")
    return sum(count * (1 if name in once else 64) for name, count in weights.items())


def peak_multiply_adds() -> float:
    """A second, in a large product of float matrices."""
    side = 1536
    matrix = torch.rand(side, side)
    return side**3 * per_second(lambda: matrix @ matrix, 0.5)


def int8_session(net: Net, planes: Tensor, work: Path) -> onnxruntime.InferenceSession:
    floats, prepared, whole = (str(work / f"{it}.onnx") for it in ("floats", "prepared", "whole"))
    axes = {"planes": {0: "batch"}}
    torch.onnx.export(
        net, (planes[:2],), floats, input_names=["planes"], dynamic_axes=axes, dynamo=False
    )
    quantization.quant_pre_process(floats, prepared, skip_symbolic_shape=True)
    feeds = iter([{"planes": planes[:512].numpy()}])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    quantization.quantize_static(prepared, whole, reader, quantization.QuantFormat.QOperator,
                                 activation_type=quantization.QuantType.QUInt8)  # fmt: skip
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(whole, options, ["CPUExecutionProvider"])


def onnx_rate(session: onnxruntime.InferenceSession, planes: Tensor) -> float:
    """Positions a second, at the best batch."""
    runs = {it: partial(session.run, None, {"planes": planes[:it].numpy()}) for it in BATCHES}
    return max(batch * per_second(run, 0.3) for batch, run in runs.items())


def torch_rate(floats: Tensors, samples: Tensors) -> float:
    """Samples a second, with the better of its two layouts of memory."""

    def step(net: Net, adam: torch.optim.Adam) -> None:
        adam.zero_grad()
        torch.autograd.backward(losses(net, *batch).sum())
        adam.step()

    batch = [samples[name][:TRAINING_BATCH] for name in ("planes", "policy", "value")]
    rates = []
    for layout in torch.contiguous_format, torch.channels_last:
        net = net_from(floats)
        for parameter in net.parameters():
            if parameter.dim() == 4:
                parameter.data = parameter.data.contiguous(memory_format=layout)
        rates.append(per_second(partial(step, net, torch.optim.Adam(net.parameters())), 1))
    return TRAINING_BATCH * max(rates)


def our_training_rate(run: Path, name: str, games: int) -> float:
    """Samples a second in a new run. The last batch, which is a full one, is not all counted."""
    settings = ["--net", name, "--games", games, "--batch", TRAINING_BATCH, "--uses", 3]
    limits = ["--iterations", 1, "--eval-every", 0, "--trainer-threads", 1]
    result = flipfarm("train", run, *settings, *limits, *ONE_THREAD)
    return float(3 * result["positions"] / result["train_seconds"])


def compare(name: str, rounds: int, work: Path) -> Figures:
    run = work / "run"
    our_training_rate(run, name, 16)
    floats, _ = read(flipfarm("export", run, "--what", "floats")["file"])
    samples, _ = read(flipfarm("export", run)["file"])
    net, planes = net_from(floats), samples["planes"].float()
    cost, session = multiply_adds(net), int8_session(net, planes, work)
    games = max(16, round(GAMES_BY_COST / cost))
    rows = []
    for index in range(rounds):
        played = flipfarm("selfplay", f"{run},sims=32,exact=9", "--games", games, *ONE_THREAD)
        play, onnx = played["evaluations"] / played["seconds"], onnx_rate(session, planes)
        train = our_training_rate(work / f"run{index}", name, games)
        pytorch, peak = torch_rate(floats, samples), peak_multiply_adds()
        rates = {"self-play": play, "onnx": onnx, "training": train, "pytorch": pytorch}
        ratios = {"self-play / onnx": play / onnx, "training / pytorch": train / pytorch}
        # Winograd's method does a quarter of the multiplications. A register holds twice as many
        # 16-bit numbers as floats, and training takes three products for each one of playing.
        shares = {
            "self-play": play * cost / 4 / (2 * peak),
            "training": train * 3 * cost / 4 / peak,
        }
        shares = {f"{key}'s share of the peak": value for key, value in shares.items()}
        rows.append({**rates, **ratios, **shares, "peak": peak})
    return {"multiply-adds": cost, **{key: spread([row[key] for row in rows]) for key in rows[0]}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nets", nargs="*", default=["resnet:4x32", "resnet:6x64"], metavar="NET")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}")
    for name in options.nets:
        with tempfile.TemporaryDirectory() as work:
            print(name, json.dumps(compare(name, options.rounds, Path(work)), indent=1), flush=True)


if __name__ == "__main__":
    main()
