"""The simulated observations, and the commands that work on them."""

import json
import os
import shlex
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from casacore import tables
from workday import SIMULATIONS

from .library import BUILD
from .problem import ARCSECOND, Problem

SKYWEFT = str(BUILD / "bin" / "skyweft")
WSCLEAN = "wsclean -use-wgridder -reorder -parallel-reordering 2"
PEER = os.environ.get("SKYWEFT_PEER", WSCLEAN)


@dataclass(frozen=True)
class Observation:
    name: str
    size: int
    scale: float  # arcseconds
    robust: float

    @property
    def image_flags(self) -> str:
        return f"-size {self.size} {self.size} -scale {self.scale}asec"


OBSERVATIONS = (
    Observation("dsa-tile", 4800, 3, 0.5),
    Observation("mwa-wide", 4096, 22, 0),
    Observation("long-track", 4096, 1.5, 0),
)


def run(command: str) -> tuple[float, float]:
    """Returns the command's wall seconds and its peak resident gigabytes.

    GNU time starts it, because a child of this process would begin with our own memory as its peak.
    """
    start = time.perf_counter()
    words = ["time", "--format=%M", *shlex.split(command)]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-500:]}{done.stderr[-500:]}")
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 2**20


def seconds_by_span(trace: Path) -> dict[str, float]:
    """The total for each name in a file of -trace; zero for any other."""
    seconds: dict[str, float] = defaultdict(float)
    for span in json.loads(trace.read_text())["traceEvents"]:
        seconds[span["name"]] += span.get("dur", 0) / 1e6
    return seconds


def quoted(path: Path | str) -> str:
    return shlex.quote(str(path))


def simulated(name: str, folder: Path) -> Path:
    path = folder / f"{name}.ms"
    if not path.exists():
        run(f"{quoted(SKYWEFT)} simulate {SIMULATIONS[name]} {quoted(path)}")
    return path


def prepare(path: Path, cold: bool = False) -> None:
    """Every program starts without a model column, and with the set in the page cache or not."""
    with tables.table(str(path), readonly=False, ack=False) as table:
        if "MODEL_DATA" in table.colnames():
            table.removecols("MODEL_DATA")
    os.sync()
    for part in path.glob("table.*"):
        with part.open("rb") as stream:
            if cold:
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while not cold and stream.read(1 << 24):
                pass


@cache
def arrays(observation: Observation, folder: Path) -> Problem:
    """Stokes I, with the windows side by side."""
    path = simulated(observation.name, folder)
    with tables.table(f"{path}/SPECTRAL_WINDOW", ack=False) as table:
        frequencies = table.getcol("CHAN_FREQ")
    values, weights = [], []
    with tables.table(str(path), ack=False) as table:
        for window in range(len(frequencies)):
            with table.query(f"DATA_DESC_ID == {window}") as rows:
                uvw = rows.getcol("UVW")
                data, flags, spectrum = map(rows.getcol, ("DATA", "FLAG", "WEIGHT_SPECTRUM"))
                values.append((data[..., 0] + data[..., -1]) / 2)
                usable = ~(flags[..., 0] | flags[..., -1])
                weights.append(np.minimum(spectrum[..., 0], spectrum[..., -1]) * usable)
    pixel = observation.scale * ARCSECOND
    joined = np.hstack(values), np.hstack(weights)
    return Problem(uvw, frequencies.ravel(), *joined, observation.size, pixel)
