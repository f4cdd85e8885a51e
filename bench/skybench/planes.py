"""Many small planes, and a large one from a cold disk. The peer is WSClean, or $SKYWEFT_PEER."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from workday import DEEP

from .jobs import product
from .observations import (
    OBSERVATIONS,
    PEER,
    SKYWEFT,
    Observation,
    arrays,
    prepare,
    quoted,
    run,
    simulated,
)
from .problem import ARCSECOND, SPEED_OF_LIGHT, Problem, relative_error
from .results import Measure, Race, Timing

TILE, WIDE, TRACK = OBSERVATIONS


@dataclass(frozen=True)
class Case:
    name: str
    observation: Observation
    flags: str
    intervals: int = 1
    channels: int = 1
    cold: bool = False

    @property
    def first_file(self) -> str:
        return "t0000-" * (self.intervals > 1) + "0000-" * (self.channels > 1) + "dirty"


CASES = (
    Case("240 snapshots", replace(TRACK, size=512, scale=4), "", intervals=240),
    Case(
        "48 separate channels",
        replace(WIDE, size=1024, scale=50),
        "-niter 200 -mgain 0.8",
        channels=48,
    ),
    Case("one plane, cold", TILE, DEEP, cold=True),
)


def first_plane(case: Case, folder: Path) -> Problem:
    whole = arrays(case.observation, folder)
    rows = slice(len(whole.uvw) // case.intervals)
    channels = slice(len(whole.frequencies) // case.channels)
    uvw, frequencies = whole.uvw[rows], whole.frequencies[channels]
    reach = np.outer(np.abs(uvw[:, :2]).max(axis=1), frequencies / SPEED_OF_LIGHT)
    weights = whole.weights[rows, channels] * (reach < 0.5 / (case.observation.scale * ARCSECOND))
    values = whole.values[rows, channels]
    return replace(whole, uvw=uvw, frequencies=frequencies, values=values, weights=weights)


def remove_products(prefix: Path) -> None:
    for path in prefix.parent.glob(f"{prefix.name}-*.fits"):
        path.unlink()


def run_case(program: str, case: Case, prefix: Path) -> tuple[float, float]:
    path = simulated(case.observation.name, prefix.parent)
    prepare(path, case.cold)
    remove_products(prefix)  # as in a pipeline, each run's files are new
    planes = f"-intervals-out {case.intervals} -channels-out {case.channels}"
    flags = f"{case.observation.image_flags} -weight natural {planes} {case.flags}"
    return run(f"{program} -name {quoted(prefix)} {flags} {quoted(path)}")


def lone_share(trace: Path) -> float:
    """The part of the job's time in which at most one thread ran, or waited for the disk."""
    events = json.loads(trace.read_text())["traceEvents"]
    end = max(event["ts"] + event["dur"] for event in events if "dur" in event)
    counts = [(e["ts"], sum(e["args"].values())) for e in events if e["name"] == "threads"]
    steps = pairwise([*counts, (end, 0)])
    return float(sum(max(b - a, 0) for (a, busy), (b, _) in steps if busy < 2) / end)


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    prefix, trace = folder / "planes", folder / "trace-of-planes.json"
    for case in CASES:
        problem = first_plane(case, folder)
        x, y = problem.probe_pixels(24)
        truth = problem.direct_dirty(x, y)
        timings = []
        if case.cold:  # a disk's own cache would otherwise favour whichever program came second
            run_case(f"{quoted(SKYWEFT)} -j {threads}", case, prefix)
        for name, program in ("skyweft", quoted(SKYWEFT)), (PEER.split()[0], PEER):
            seconds, gigabytes = run_case(f"{program} -j {threads}", case, prefix)
            error = relative_error(product(prefix, case.first_file)[y, x], truth)
            timings.append(Timing(name, seconds, error, gigabytes))
        yield Race(case.name, *timings)
        shares = []
        for _ in range(5):
            run_case(f"{quoted(SKYWEFT)} -j {threads} -trace {quoted(trace)}", case, prefix)
            shares.append(100 * lone_share(trace))
        unit = f"% ({min(shares):.1f} to {max(shares):.1f})"
        yield Measure(f"{case.name}, time with work for one thread", median(shares), unit)
        remove_products(prefix)
