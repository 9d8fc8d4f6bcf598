"""Small programs for `train --trainer`."""

import shlex
import sys
from pathlib import Path


def trainer(body):
    """The body changes `floats`, and may read `samples` and `notes`.

    It starts hundreds of times, so it loads neither the package `support`, with pytest, nor `site`.
    """
    program = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
import tensors
samples, notes = tensors.read(sys.argv[1])
floats, _ = tensors.read(sys.argv[2])
{body}
tensors.write(sys.argv[3], floats, {{"policy_loss": "0.5", "value_loss": "0.25"}})
"""
    return ["--trainer", shlex.join([sys.executable, "-BS", "-c", program])]


COUNTING = trainer("""
calls = floats.get("state.calls", (0, 0, [0]))[2][0] + 1
floats["state.calls"] = ("F32", [1], [calls])
floats["value.bias"][2][0] += calls * sum(samples["value"][2]) / 1000
print("call", int(calls), "of", len(samples["value"][2]), *notes.items())
""")
