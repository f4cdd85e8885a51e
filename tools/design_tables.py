#!/usr/bin/env python3
"""Regenerate the two tables of optimised design parameters in core.

The library solves for the kernels and the interpolation weights at run time. What takes a search
is kept in tables: each kernel's best taper, and how much bandwidth a number of nodes can carry.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize

Reals = NDArray[np.floating[Any]]

CORE = Path(__file__).resolve().parents[1] / "core"
OVERSAMPLINGS = (1.2, 1.25, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.875, 2, 2.25, 2.5, 2.75, 3)
NODE_COUNTS = (*range(1, 17), 20, 24, 28, 32)
DECADES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7)
NOTICE = "/* Written by tools/design_tables.py. */\n"


def fit(nodes: Reals, band: float, gain: Reals, targets: Reals) -> Reals:
    """Real weights with which the nodes imitate each target, at len(gain) frequencies."""
    frequencies = band * np.cos(np.pi * (np.arange(len(gain)) + 0.5) / (2 * len(gain)))
    system = gain[:, None] * np.exp(1j * np.outer(frequencies, nodes))
    wanted = np.exp(1j * np.outer(frequencies, targets))
    stacked = [np.concatenate([part.real, part.imag]) for part in (system, wanted)]
    return np.asarray(np.linalg.lstsq(stacked[0], stacked[1], rcond=1e-15)[0])


def correction(frequencies: Reals, support: int, taper: Reals) -> Reals:
    """The reciprocal of a Kaiser-Bessel transform; frequencies are in radians a cell."""
    peak = taper[0] * support
    fall = (support * taper[1] * frequencies / 2) ** 2
    root = np.sqrt(peak**2 - fall + 0j)
    ratio = np.exp(fall / (peak + root)) * np.expm1(-2 * peak) / np.expm1(-2 * root)
    return np.asarray((ratio * root / peak).real)


def kernel_error(taper: Reals, support: int, oversampling: float) -> float:
    """RMS error at the worst pixel. Its mean counts twice, as the two axes' means add up."""
    band = np.pi / oversampling
    nodes = np.arange(support) - (support - 2) / 2
    fractions = (np.arange(64) + 0.5) / 64
    fitted = band * np.cos(np.pi * (np.arange(16) + 0.5) / 32)
    weights = fit(nodes, band, correction(fitted, support, taper), fractions)
    tried = band * np.sin(np.linspace(0, np.pi / 2, 100))
    found = (
        correction(tried, support, taper)[:, None] * np.exp(1j * np.outer(tried, nodes)) @ weights
    )
    error = found * np.exp(-1j * np.outer(tried, fractions)) - 1
    return float(np.sqrt((np.abs(error) ** 2).mean(1) + np.abs(error.mean(1)) ** 2).max())


def kernel_row(support: int, oversampling: float) -> str:
    start = np.pi * (1 - 0.5 / oversampling) * 0.95
    searches = [
        minimize(
            lambda taper: np.log(kernel_error(taper, support, oversampling)),
            [start, stretch],
            method="Nelder-Mead",
            options={"xatol": 1e-5, "fatol": 1e-3},
        )
        for stretch in (1.0, 1.03)
    ]
    taper = min(searches, key=lambda search: search.fun).x.round(5)
    error = kernel_error(taper, support, oversampling) * 1.01
    if not 1e-14 < error < 1e-2:
        return ""
    return f"    {{{support}, {oversampling}, {taper[0]}, {taper[1]}, {error:.2e}}},\n"


def node_positions(count: int, band: float) -> Reals:
    """Close to the zeros of a prolate spheroidal function, as in interpolation.c."""
    load = (band / count) ** 2
    angles = np.linspace(0, np.pi, 129)
    middles = (angles[1:] + angles[:-1]) / 2
    density = np.sqrt(1 - min(0.99, load / (1 + load / 2)) * np.cos(middles) ** 2)
    share = np.concatenate([[0], np.cumsum(density)]) / density.sum()
    return np.asarray(-np.cos(np.interp((np.arange(count) + 0.5) / count, share, angles)))


def interpolation_error(count: int, band: float) -> float:
    nodes, targets = node_positions(count, band), np.cos(np.linspace(0, np.pi, 401))
    weights = fit(nodes, band, np.ones(2 * count), targets)
    tried = band * np.sin(np.linspace(0, np.pi / 2, 200))
    found = np.exp(1j * np.outer(tried, nodes)) @ weights
    return float(np.abs(found - np.exp(1j * np.outer(tried, targets))).max())


def widest_band(count: int, tolerance: float) -> float:
    def excess(log_band: float) -> float:
        return interpolation_error(count, np.exp(log_band)) - 0.9 * tolerance

    return float(np.exp(brentq(excess, np.log(1e-9), np.log(1.6 * count), xtol=1e-4)))


def band_row(count: int) -> str:
    bands = ", ".join(f"{widest_band(count, tolerance):.4g}" for tolerance in DECADES)
    return f"    {{{count}, {{{bands}}}}},\n"


def main() -> None:
    kernels = "".join(kernel_row(w, sigma) for w in range(3, 17) for sigma in OVERSAMPLINGS)
    (CORE / "gridding" / "tiling" / "kernel_table.inc").write_text(NOTICE + kernels)
    bands = "".join(band_row(count) for count in NODE_COUNTS)
    (CORE / "math" / "band_table.inc").write_text(NOTICE + bands)


if __name__ == "__main__":
    main()
