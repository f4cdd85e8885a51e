"""The simulated observations, and the commands that work on them."""

import json
import shlex
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from casacore import tables

from .library import BUILD
from .problem import ARCSECOND, Problem

SKYWEFT = str(BUILD / "bin" / "skyweft")
WSCLEAN = "wsclean -use-wgridder -reorder -parallel-reordering 2"


@dataclass(frozen=True)
class Observation:
    name: str
    size: int
    scale: float  # arcseconds
    robust: float
    simulation: str

    @property
    def image_flags(self) -> str:
        return f"-size {self.size} {self.size} -scale {self.scale}asec"


OBSERVATIONS = (
    Observation(
        "dsa-tile",
        4800,
        3,
        0.5,
        "-layout dsa -dec 16.1deg -times 24 -step 12.885 -windows 16 -channels 48"
        " -band 1311.25MHz 1498.75MHz -noise 2 -beam",
    ),
    Observation(
        "mwa-wide",
        4096,
        22,
        0,
        "-layout low -dec -5deg -hour-angle 22deg -times 28 -step 4 -channels 96"
        " -band 167MHz 197.7MHz -noise 4",
    ),
    Observation(
        "long-track",
        4096,
        1.5,
        0,
        "-layout mid -dec -40deg -times 480 -step 60 -channels 16 -band 900MHz 1670MHz -noise 0.2",
    ),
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


def simulated(observation: Observation, folder: Path) -> Path:
    path = folder / f"{observation.name}.ms"
    if not path.exists():
        sky = f"-points 300 -size {observation.size} -scale {observation.scale}asec"
        faults = "-weight-spread 0.5 -flagged 0.05"
        run(f"{quoted(SKYWEFT)} simulate {observation.simulation} {sky} {faults} {quoted(path)}")
    return path


@cache
def arrays(observation: Observation, folder: Path) -> Problem:
    """Stokes I, with the windows side by side."""
    path = simulated(observation, folder)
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
