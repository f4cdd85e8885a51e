"""One call from arrays, planning included, beside ducc0's wgridder."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import ducc
from .library import Skyweft
from .observations import OBSERVATIONS, arrays
from .problem import Problem, random_problem, relative_error
from .results import Measure, Race, Timing

# What gives no opening: uvw are random and fill the uv plane.
HARD_CASES: dict[str, Callable[[], Problem]] = {
    "4 M samples, one channel, 2048 px": partial(random_problem, 4_000_000, 1, 2048, 5, 0.5),
    "1000 samples, 4096 px": partial(random_problem, 1000, 1, 4096, 3, 0.5),
    "20,000 samples, 256 px": partial(random_problem, 20_000, 1, 256, 2, 1),
    "1 M samples, 70 degrees, 1024 px": partial(random_problem, 1_000_000, 1, 1024, 70, 0.05),
    "2 M samples, 2048 px, 1e-6": lambda: replace(
        random_problem(2_000_000, 1, 2048, 3, 0.5), tolerance=1e-6
    ),
}


def fastest(call: Callable[[], Any]) -> tuple[float, Any]:
    """The best of up to five tries; no more are started after three seconds."""
    tries: list[float] = []
    while len(tries) < 5 and sum(tries) < 3:
        result = None  # lets go of the last one's memory first
        start = time.perf_counter()
        result = call()
        tries.append(time.perf_counter() - start)
    return min(tries), result


def race(case: str, calls: dict[str, Callable[[], Any]], error: Callable[[Any], float]) -> Race:
    timings = []
    for program, call in calls.items():
        seconds, result = fastest(call)
        timings.append(Timing(program, seconds, error(result)))
    return Race(case, timings[0], min(timings[1:], key=lambda timing: timing.seconds))


def both_directions(case: str, problem: Problem, threads: int) -> Iterator[Race]:
    ours = Skyweft(threads)
    peers = ducc.variants(threads)

    x, y = problem.probe_pixels(24)
    pixels = problem.direct_image(x, y)
    yield race(
        f"{case}, image",
        {"skyweft": partial(ours.image, problem)}
        | {name: peer.imaging_call(problem) for name, peer in peers.items()},
        lambda image: relative_error(image[y, x], pixels),
    )

    sources = np.zeros((problem.size, problem.size), problem.weights.dtype)
    sources[y, x] = 1
    rows = np.random.default_rng(3).integers(len(problem.uvw), size=1000)
    values = problem.direct_predict(sources, rows)
    model = sources + 1e-11 * problem.tolerance  # a floor, so that no gridder can skip empty parts
    yield race(
        f"{case}, predict",
        {"skyweft": partial(ours.predict, problem, model)}
        | {name: peer.predict_call(problem, model) for name, peer in peers.items()},
        lambda predicted: relative_error(predicted[rows], values),
    )


def whole_image_error(problem: Problem, threads: int) -> float:
    """A direct sum at every pixel would take days, so ducc in double precision stands in."""
    exact = ducc.Ducc(threads, tuned=False).imaging_call(replace(problem, tolerance=1e-8))()
    return relative_error(Skyweft(threads).image(problem), exact)


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    for observation in OBSERVATIONS:
        problem = arrays(observation, folder)
        yield from both_directions(observation.name, problem, threads)
        error = whole_image_error(problem, threads)
        yield Measure(f"{observation.name}, error of the whole image", error, "relative")


def measure_double(folder: Path, threads: int) -> Iterator[Race]:
    for observation in OBSERVATIONS:
        for tolerance in 1e-7, 1e-10:
            problem = arrays(observation, folder).in_double(tolerance)
            yield from both_directions(f"{observation.name}, {tolerance:g}", problem, threads)


def measure_hard(_folder: Path, threads: int) -> Iterator[Race]:
    for case, make in HARD_CASES.items():
        yield from both_directions(case, make(), threads)
