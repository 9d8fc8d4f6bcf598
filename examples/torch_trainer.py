#!/usr/bin/env python3
"""One iteration of training in PyTorch, on a GPU if there is one. See docs/nets.md.

flipfarm train run --net resnet:6x64 --trainer 'python3 examples/torch_trainer.py'
"""

from __future__ import annotations

import argparse

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

Tensors = dict[str, Tensor]

LEGAL_PLANE = 2
ADAM_KEYS = ("step", "exp_avg", "exp_avg_sq")


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.conv2(self.conv1(x).relu()))


class Net(nn.Module):
    def __init__(self, blocks: int, channels: int, size: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4, channels, 3, padding=1)
        self.blocks = nn.Sequential(*(Block(channels) for _ in range(blocks)))
        self.head = nn.Conv2d(channels, 16, 1)
        self.policy = nn.Conv2d(16, 1, 1)
        self.hidden = nn.Conv2d(16, 32, size)
        self.value = nn.Conv2d(32, 1, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [N, squares], and values [N] before tanh."""
        head = self.head(self.blocks(self.stem(planes).relu())).relu()
        return self.policy(head).flatten(1), self.value(self.hidden(head).relu()).flatten()


def read(path: str) -> tuple[Tensors, dict[str, str]]:
    with safe_open(path, "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, file.metadata() or {}


def net_from(tensors: Tensors) -> Net:
    blocks = sum(name.startswith("blocks.") for name in tensors) // 4
    net = Net(blocks, tensors["stem.weight"].shape[0], tensors["hidden.weight"].shape[2])
    net.load_state_dict({name: tensors[name] for name in net.state_dict()})
    return net


def losses(net: Net, planes: Tensor, policy: Tensor, value: Tensor) -> Tensor:
    """The mean divergence of the policy from its target, and that of the value."""
    logits, raw = net(planes.float())
    logits = logits.masked_fill(planes[:, LEGAL_PLANE].flatten(1) == 0, -1e9)
    # A value v stands for the chances (1 + v) / 2 and (1 - v) / 2.
    pairs = (
        (logits, policy),
        (torch.stack([raw, -raw], 1), torch.stack([1 + value, 1 - value], 1) / 2),
    )
    divergence = nn.KLDivLoss(reduction="batchmean")
    return torch.stack([divergence(ours.log_softmax(1), target) for ours, target in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    for name in "samples", "weights_in", "weights_out":
        parser.add_argument(name)
    options = parser.parse_args()
    samples, notes = read(options.samples)
    tensors, _ = read(options.weights_in)
    net = net_from(tensors).to(options.device)
    parameters = dict(net.named_parameters())
    adam = torch.optim.Adam(parameters.values(), float(notes["learning_rate"]), (0.9, 0.99))
    if "state.step.stem.weight" in tensors:
        state = [{key: tensors[f"state.{key}.{name}"] for key in ADAM_KEYS} for name in parameters]
        adam.load_state_dict({**adam.state_dict(), "state": dict(enumerate(state))})

    columns = [samples[name].to(options.device) for name in ("planes", "policy", "value")]
    history = []
    for batch in zip(*(torch.split(column, int(notes["batch"])) for column in columns)):
        both = losses(net, *batch)
        adam.zero_grad()
        torch.autograd.backward(both[0] + float(notes["value_weight"]) * both[1])
        adam.step()
        history.append(both.detach())

    policy_loss, value_loss = torch.stack(history).mean(0).tolist()
    result = dict(net.state_dict())
    for name, parameter in parameters.items():
        result |= {f"state.{key}.{name}": adam.state[parameter][key] for key in ADAM_KEYS}
    metadata = {"policy_loss": str(policy_loss), "value_loss": str(value_loss)}
    save_file({name: it.contiguous() for name, it in result.items()}, options.weights_out, metadata)
    if notes["iteration"] == "1":
        print(f"PyTorch {torch.__version__} on {options.device}")


if __name__ == "__main__":
    main()
