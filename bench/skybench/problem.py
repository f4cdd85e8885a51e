"""Visibilities as arrays, and the direct sums that every imager is held to."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.floating[Any]]
Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Indices = NDArray[np.int64]

SPEED_OF_LIGHT = 299792458.0
ARCSECOND = np.pi / 180 / 3600


@dataclass(frozen=True)
class Problem:
    uvw: Doubles  # [rows][3], metres
    frequencies: Doubles
    values: Complexes  # [rows][channels]
    weights: Floats
    size: int
    pixel: float  # radians
    tolerance: float = 1e-4

    def in_double(self, tolerance: float) -> "Problem":
        values, weights = self.values.astype(np.complex128), self.weights.astype(np.float64)
        return replace(self, values=values, weights=weights, tolerance=tolerance)

    def directions(self, x: Indices, y: Indices) -> Doubles:
        """(l, m, n - 1) of zero-based pixels, as columns."""
        east, north = (self.size // 2 - x) * self.pixel, (y - self.size // 2) * self.pixel
        radius2 = east**2 + north**2
        return np.stack([east, north, -radius2 / (1 + np.sqrt(1 - radius2))])

    def probe_pixels(self, count: int) -> tuple[Indices, Indices]:
        """The four corners, where errors are largest, and random pixels."""
        x, y = np.random.default_rng(1).integers(self.size, size=(2, count))
        x[:4], y[:4] = np.array([[0, 1, 0, 1], [0, 0, 1, 1]]) * (self.size - 1)
        return x, y

    def direct_image(self, x: Indices, y: Indices) -> Doubles:
        """By Horner's rule along the channels, which must be evenly spaced."""
        wavenumbers = self.frequencies / SPEED_OF_LIGHT
        step = (wavenumbers[-1] - wavenumbers[0]) / max(1, len(wavenumbers) - 1)
        even = wavenumbers[0] + step * np.arange(len(wavenumbers))
        np.testing.assert_allclose(wavenumbers, even, rtol=1e-14)
        total = np.zeros(len(x))
        for start in range(0, len(self.uvw), 512):
            rows = slice(start, start + 512)
            angles = -2 * np.pi * self.uvw[rows] @ self.directions(x, y)
            turn, sums = np.exp(1j * step * angles), np.zeros(angles.shape, complex)
            weighted = self.values[rows].astype(complex) * self.weights[rows]
            for channel in weighted.T[::-1]:
                sums *= turn
                sums += channel[:, None]
            total += (sums * np.exp(1j * wavenumbers[0] * angles)).real.sum(axis=0)
        return total

    def direct_dirty(self, x: Indices, y: Indices) -> Doubles:
        return np.asarray(self.direct_image(x, y) / self.weights.sum(dtype=float))

    def direct_predict(self, model: Floats, rows: Indices) -> NDArray[np.complex128]:
        y, x = np.nonzero(model)
        paths = self.uvw[rows] @ self.directions(x, y)
        return np.stack(
            [
                np.exp(2j * np.pi * frequency / SPEED_OF_LIGHT * paths) @ model[y, x].astype(float)
                for frequency in self.frequencies
            ],
            axis=1,
        )


def relative_error(found: NDArray[np.inexact], truth: NDArray[np.inexact]) -> float:
    return float(np.linalg.norm(found - truth) / np.linalg.norm(truth))


def random_problem(rows: int, channels: int, size: int, field: float, w_reach: float) -> Problem:
    """Noise at uvw that fill the uv plane evenly; |w| goes to `w_reach` times the largest u."""
    random = np.random.default_rng(2)
    frequencies = 1.4e9 * (1 - 0.4 * np.arange(channels)[::-1] / channels)
    pixel = np.radians(field) / size
    longest = SPEED_OF_LIGHT / frequencies[-1] / (2 * pixel)
    uvw = random.uniform(-longest, longest, (rows, 3)) * [1, 1, w_reach]
    values = random.standard_normal((rows, 2 * channels), np.float32).view(np.complex64)
    weights = random.uniform(0.5, 1.5, (rows, channels)).astype(np.float32)
    return Problem(uvw, frequencies, values, weights, size, pixel)
