"""What can compute here.

The command is asked, so that no GPU driver is started in a process that may go on to fork.
"""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass, fields

from ._errors import Error
from ._library import COMMAND, text_of


@dataclass(frozen=True)
class Device:
    id: str
    """As `devices=` takes it: "cpu" or "cuda:0"."""
    backend: str
    name: str | None
    kind: str
    """"cpu", "gpu" or "other". OpenCL on a processor is "cpu"."""
    memory_bytes: int
    """0 for a device that works in the host's memory."""
    pci_address: str | None
    numa_node: int | None
    problem: str | None
    """Why it cannot be used; None if it can."""


def devices() -> list[Device]:
    """Every device of every backend that loads. `skyweft devices` says why the others do not."""
    done = subprocess.run([COMMAND, "devices", "-json"], capture_output=True, check=False)
    if done.returncode != 0:
        message = text_of(done.stderr).strip().removeprefix("skyweft: error: ")
        raise Error(message or f"`skyweft devices` ended with status {done.returncode}")
    return [
        Device(*({**device, "backend": backend["name"]}[key.name] for key in fields(Device)))
        for backend in json.loads(text_of(done.stdout))["backends"]
        for device in backend["devices"]
    ]


def gpu_count() -> int:
    """The usable GPUs. A card that two backends can see counts once."""
    gpus = [device for device in devices() if device.kind == "gpu" and device.problem is None]
    cards: Counter[str] = Counter()
    for backend in {gpu.backend for gpu in gpus}:
        # Within one backend, the partitions of a card share its address.
        cards |= Counter(gpu.pci_address or gpu.id for gpu in gpus if gpu.backend == backend)
    return cards.total()


def is_gpu_available() -> bool:
    return gpu_count() > 0
