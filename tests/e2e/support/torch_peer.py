"""Run by the Python that has PyTorch: torch_peer.py FLOAT_PASS FILE...

Prints the worst relative differences between flipfarm's float net and the example trainer's, and
the names of the tensors that the safetensors package finds in each FILE.
"""

import json
import subprocess
import sys

import safetensors.numpy
import torch
from safetensors.torch import load_file, save_file

from torch_trainer import Net, losses

VALUE_WEIGHT = 7


def difference(ours, theirs):
    return float((ours - theirs).abs().max() / theirs.abs().max())


class Kinks(torch.overrides.TorchFunctionMode):
    """Finds samples that give a ReLU an input so near zero that rounding may decide its slope."""

    def __init__(self):
        super().__init__()
        self.samples = set()

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        if function.__name__ == "relu":
            sizes = arguments[0].abs().flatten(1)
            self.samples.update((sizes.amin(1) < 5e-6 * sizes.mean()).nonzero().flatten().tolist())
        return function(*arguments, **keywords or {})


def compare(blocks, channels, size):
    torch.manual_seed(1)
    net = Net(blocks, channels, size)
    with torch.no_grad():
        for parameter in net.parameters():
            parameter.mul_(2)
    save_file(net.state_dict(), "floats.safetensors")
    subprocess.run([sys.argv[1], "floats.safetensors"], check=True)
    planes = load_file("samples.safetensors")["planes"].float()
    with Kinks() as kinks:
        net(planes)
    assert len(kinks.samples) < len(planes) / 2
    subprocess.run(
        [sys.argv[1], "floats.safetensors", *map(str, sorted(kinks.samples))], check=True
    )
    samples, ours = load_file("samples.safetensors"), load_file("outputs.safetensors")
    logits, raw = net(samples["planes"].float())
    both = losses(net, samples["planes"], samples["policy"], samples["value"]) * len(raw)
    (both[0] + VALUE_WEIGHT * both[1]).backward()
    gradient = load_file("gradient.safetensors")
    theirs = {name: parameter.grad for name, parameter in net.named_parameters()}
    # Softmax ignores the policy's bias, whose gradient is zero but for rounding.
    for side in gradient, theirs:
        side["policy"] = torch.cat(
            [side.pop(f"policy.{it}").flatten() for it in ("weight", "bias")]
        )
    return {
        "logits": difference(ours["outputs"][:, :-1], logits.detach()),
        "values": difference(ours["outputs"][:, -1], raw.detach()),
        "losses": difference(ours["losses"] / both.detach(), torch.ones(2)),
        "gradients": max(difference(gradient[name], theirs[name]) for name in theirs),
    }


shapes = [(1, 16, 4), (2, 48, 6), (4, 32, 8), (6, 64, 8)]
differences = {str(shape): compare(*shape) for shape in shapes}
names = {path: sorted(safetensors.numpy.load_file(path)) for path in sys.argv[2:]}
print(json.dumps({"differences": differences, "names": names}))
