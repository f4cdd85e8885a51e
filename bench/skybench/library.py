"""skyweft's side of a race between calls from arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import skyweft

from .problem import Complexes, Floats, Problem

BUILD = Path(__file__).resolve().parents[2] / "build"


@dataclass
class Skyweft:
    """Each call opens the CPU backend and makes its own plan."""

    threads: int
    trace: Path | None = None

    def plan(self, problem: Problem) -> skyweft.Plan:
        return skyweft.Plan(
            problem.uvw,
            problem.frequencies,
            problem.size,
            problem.pixel,
            tolerance=problem.tolerance,
            double=problem.weights.dtype == np.float64,
            threads=self.threads,
            backend="cpu",
            trace=self.trace,
        )

    def image(self, problem: Problem) -> Floats:
        with self.plan(problem) as plan:
            return plan.adjoint(problem.values, problem.weights)

    def predict(self, problem: Problem, model: Floats) -> Complexes:
        with self.plan(problem) as plan:
            return plan.forward(model)
