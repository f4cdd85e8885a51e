"""The whole job, from a MeasurementSet to a cleaned image, beside WSClean."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from astropy.io import fits
from workday import DEEP

from . import briggs
from .observations import (
    OBSERVATIONS,
    SKYWEFT,
    WSCLEAN,
    Observation,
    arrays,
    prepare,
    quoted,
    run,
    simulated,
)
from .problem import Floats, relative_error
from .results import Measure, Race, Timing


def job_arguments(observation: Observation, prefix: Path) -> str:
    flags = f"{observation.image_flags} -weight briggs {observation.robust} {DEEP}"
    return f"-name {quoted(prefix)} {flags} {quoted(simulated(observation.name, prefix.parent))}"


def run_job(program: str, observation: Observation, prefix: Path) -> tuple[float, float]:
    prepare(simulated(observation.name, prefix.parent))
    return run(f"{program} {job_arguments(observation, prefix)}")


def product(prefix: Path, kind: str) -> Floats:
    return np.asarray(fits.getdata(f"{prefix}-{kind}.fits"), np.float32).squeeze()


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    for observation in OBSERVATIONS:
        problem = arrays(observation, folder)
        x, y = problem.probe_pixels(24)
        # The peer may be any version of WSClean, so it is held to the nearer of the two.
        truths = [
            briggs.weighted(problem, observation.robust, counts_empty_cells=old).direct_dirty(x, y)
            for old in (False, True)
        ]
        timings, noise = [], []
        for name, program in ("skyweft", quoted(SKYWEFT)), ("WSClean", WSCLEAN):
            prefix = folder / f"{observation.name}-{name}"
            seconds, gigabytes = run_job(f"{program} -j {threads}", observation, prefix)
            errors = [relative_error(product(prefix, "dirty")[y, x], truth) for truth in truths]
            error = errors[0] if name == "skyweft" else min(errors)
            timings.append(Timing(name, seconds, error, gigabytes))
            noise.append(float(product(prefix, "residual").std()))
        yield Race(f"{observation.name}, whole job", *timings)
        yield Measure(f"{observation.name}, residual RMS", noise[0] / noise[1], "of WSClean's")
