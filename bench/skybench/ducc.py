"""ducc0's wgridder behind skyweft's conventions."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from ducc0 import misc, wgridder

from .problem import Complexes, Floats, Problem

# ducc refuses to work in single precision below this.
SINGLE_PRECISION_LIMIT = 1e-5


def description() -> str:
    return f"{version('ducc0')}, with vectors of {misc.native_vector_lengths()[0]} floats"


@dataclass
class Ducc:
    """It is given -v for u and u for v, which makes its image ours with no flip or transpose."""

    threads: int
    tuned: bool

    def prepared(self, problem: Problem) -> dict[str, Any]:
        return {
            "uvw": problem.uvw[:, [1, 0, 2]] * [-1, 1, 1],
            "freq": problem.frequencies,
            "pixsize_x": problem.pixel,
            "pixsize_y": problem.pixel,
            "epsilon": problem.tolerance,
            "do_wgridding": True,
            "divide_by_n": False,
            "nthreads": self.threads,
        }

    def imaging_call(self, problem: Problem) -> Callable[[], Floats]:
        """Conversions are done here, so that they are not timed."""
        double = problem.tolerance < SINGLE_PRECISION_LIMIT
        arguments = self.prepared(problem) | {
            "vis": np.asarray(problem.values, np.complex128 if double else None),
            "wgt": np.asarray(problem.weights, np.float64 if double else None),
            "npix_x": problem.size,
            "npix_y": problem.size,
        }
        function = wgridder.experimental.vis2dirty_tuning if self.tuned else wgridder.vis2dirty
        return lambda: function(**arguments)

    def predict_call(self, problem: Problem, model: Floats) -> Callable[[], Complexes]:
        double = problem.tolerance < SINGLE_PRECISION_LIMIT
        arguments = self.prepared(problem) | {
            "dirty": model.astype(np.float64) if double else model
        }
        function = wgridder.experimental.dirty2vis_tuning if self.tuned else wgridder.dirty2vis
        return lambda: function(**arguments)


def variants(threads: int) -> dict[str, Ducc]:
    """Release 0.39 has tuned calls, and 0.42 does not."""
    found = {"ducc": Ducc(threads, tuned=False)}
    if hasattr(wgridder.experimental, "vis2dirty_tuning"):
        found["ducc tuned"] = Ducc(threads, tuned=True)
    return found
