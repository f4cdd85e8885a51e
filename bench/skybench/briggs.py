"""WSClean's Briggs weights, so that a timed job's own dirty image can be held to a direct sum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter

from .problem import SPEED_OF_LIGHT, Indices, Problem

PADDING, RANK_LEVEL, RANK_WINDOW = 1.2, 3, 16


def cells_by_rows(problem: Problem, side: int) -> Iterator[tuple[slice, Indices]]:
    """Each sample's cell in the half plane v >= 0; those beyond it get the cell after the last."""
    per_metre = problem.frequencies / SPEED_OF_LIGHT * side * problem.pixel
    step = 1 + 2**20 // len(per_metre)
    for start in range(0, len(problem.uvw), step):
        rows = slice(start, start + step)
        u, v = problem.uvw[rows, :2].T * np.where(problem.uvw[rows, 1] < 0, -1, 1)
        column = np.floor(np.outer(u, per_metre) + side // 2).astype(np.int64)
        row = np.outer(v, per_metre).astype(np.int64)
        inside = (column >= 0) & (column < side) & (row < side // 2)
        yield rows, np.where(inside, row * side + column, side * side // 2)


def weighted(problem: Problem, robust: float, *, counts_empty_cells: bool = False) -> Problem:
    """The rank filter of WSClean 3.1 counts the empty cells, and that of 3.6 does not."""
    side = -(-int(np.ceil(PADDING * problem.size)) // 4) * 4
    density = np.zeros(side * side // 2 + 1)
    for rows, cells in cells_by_rows(problem, side):
        sums = np.bincount(cells.ravel(), problem.weights[rows].ravel())
        density[: len(sums)] += sums
    plane = density[:-1].reshape(side // 2, side)
    factor = 1 / (1 + plane * (5 * 10**-robust) ** 2 * plane.sum() / (plane**2).sum())
    counted = ((plane > 0) | counts_empty_cells).astype(float)
    total, count = (
        uniform_filter(a, RANK_WINDOW, mode="constant") for a in (factor * counted, counted)
    )
    mean = total / np.maximum(count, 0.5 / RANK_WINDOW**2)
    factor = np.append(np.minimum(factor, RANK_LEVEL * mean), 0)
    weights = problem.weights.copy()
    for rows, cells in cells_by_rows(problem, side):
        weights[rows] *= factor[cells]
    return replace(problem, weights=weights)
