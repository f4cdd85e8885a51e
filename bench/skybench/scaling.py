"""How skyweft's time follows the threads, the samples and the memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from .calls import fastest
from .jobs import product, run_job
from .library import Skyweft
from .observations import OBSERVATIONS, SKYWEFT, Observation, arrays, quoted
from .problem import relative_error
from .results import Measure

PAIRS = 5
MEMORY_LIMIT = 0.8  # GB; dsa-tile's samples alone take 0.94


def job_seconds(observation: Observation, folder: Path, threads: int) -> float:
    return run_job(f"{quoted(SKYWEFT)} -j {threads}", observation, folder / "scaling")[0]


def thread_gain(observation: Observation, folder: Path, threads: int) -> float:
    """The median of runs in pairs, since a shared machine's speed drifts from minute to minute."""
    timed = partial(job_seconds, observation, folder)
    return median(timed(1) / timed(threads) for _ in range(PAIRS))


def measure(folder: Path, threads: int) -> Iterator[Measure]:
    for observation in OBSERVATIONS:
        name, whole = observation.name, arrays(observation, folder)
        gain = thread_gain(observation, folder, threads)
        yield Measure(f"{name}, whole job, {threads} threads", gain, "times one's speed")

        tenth = replace(
            whole,
            uvw=whole.uvw[::10].copy(),
            values=whole.values[::10].copy(),
            weights=whole.weights[::10].copy(),
        )
        few, lots = (fastest(partial(Skyweft(threads).image, p))[0] for p in (tenth, whole))
        yield Measure(f"{name}, image, ten times the samples", lots / few, "times the time")

    tile, command = OBSERVATIONS[0], f"{quoted(SKYWEFT)} -j {threads}"
    free, _ = run_job(command, tile, folder / "scaling")
    seconds, gigabytes = run_job(f"{command} -abs-mem {MEMORY_LIMIT}", tile, folder / "limited")
    change = relative_error(*(product(folder / name, "dirty") for name in ("limited", "scaling")))
    case = f"{tile.name} with -abs-mem {MEMORY_LIMIT}"
    yield Measure(f"{case}, peak memory", gigabytes, "GB")
    yield Measure(f"{case}, time", seconds / free, "times the unlimited job's")
    yield Measure(f"{case}, change in the dirty image", change, "relative")
