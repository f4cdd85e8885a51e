"""How near each stage of imaging comes to the machine's measured limit."""

import json
import logging
import math
import re
import subprocess
from collections.abc import Iterator
from logging.handlers import BufferingHandler
from pathlib import Path

from .library import Skyweft
from .observations import OBSERVATIONS, arrays, seconds_by_span
from .problem import Problem
from .results import Measure

PLAN = re.compile(
    r"Gridder: (\d+) samples, support (\d+) on a grid of (\d+) x \d+; .* subgrids of (\d+); "
    r"(\d+) bricks of (\S+) planes \((\S+) a sample\), (\d+) towers, (\d+) \w+ layers with (\d+) "
)
LIMITS = {"fma": "the FMA rate", "cache_update": "the L1 update rate", "memory": "memory bandwidth"}


def machine_limits(folder: Path, threads: int) -> dict[str, float]:
    source, program = Path(__file__).parents[1] / "limits.c", folder / "limits"
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp"]
    subprocess.run(["cc", *flags, source, "-o", program], check=True)
    return dict(json.loads(subprocess.check_output(program, env={"OMP_NUM_THREADS": str(threads)})))


def least_work(log: list[str], samples: int, size: int) -> dict[str, tuple[str, float]]:
    """For each stage, the limit that binds it and what it must do, in that limit's unit."""
    plan = next(filter(None, map(PLAN.match, log)))
    figures = map(float, plan.groups())
    nodes, support, grid, side, bricks, planes, reached, towers, layers, columns = figures
    # A subgrid's transform is three sweeps along each axis, over eight bytes a point.
    subgrid_bytes = (bricks * planes + towers) * side**2 * 8 * 6
    return {
        "compress": ("memory", 12 * samples + 8 * nodes),
        "sort": ("memory", 3 * 16 * nodes),
        "towers": ("cache_update", 8 * reached * support**2 * nodes + subgrid_bytes),
        "grid to image": ("fma", (columns + layers * size) * 2.5 * grid * math.log2(grid)),
    }


def traced_image(problem: Problem, threads: int, trace: Path) -> tuple[list[str], dict[str, float]]:
    """The log of one call, and its seconds by stage."""
    logger, log = logging.getLogger("skyweft"), BufferingHandler(capacity=1000)
    logger.setLevel(logging.DEBUG)
    logger.addHandler(log)
    Skyweft(threads, trace).image(problem)
    logger.removeHandler(log)
    return [record.getMessage() for record in log.buffer], seconds_by_span(trace)


def measure(folder: Path, threads: int) -> Iterator[Measure]:
    limits = machine_limits(folder, threads)
    yield Measure("FMA rate", limits["fma"] / 1e9, "G/s")
    yield Measure("L1 update rate", limits["cache_update"] / 1e9, "GB/s")
    yield Measure("memory bandwidth", limits["memory"] / 1e9, "GB/s")
    for observation in OBSERVATIONS:
        problem, trace = arrays(observation, folder), folder / "trace.json"
        runs = [traced_image(problem, threads, trace) for _ in range(3)]
        work = least_work(runs[0][0], problem.values.size, problem.size)
        for stage, (limit, amount) in work.items():
            if seconds := min(stages[stage] for _, stages in runs):
                case = f"{observation.name}, {stage} in {1e3 * seconds:.0f} ms"
                yield Measure(case, 100 * amount / limits[limit] / seconds, f"% of {LIMITS[limit]}")
