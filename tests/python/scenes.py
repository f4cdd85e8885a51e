"""Random samples, and the direct sums of them in double precision."""

from dataclasses import dataclass

import numpy as np

LIGHT = 299792458.0


def error(found, truth):
    assert found.shape == truth.shape
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


@dataclass
class Scene:
    uvw: np.ndarray
    frequencies: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    mask: np.ndarray
    image: np.ndarray

    def phases(self, l, m, depth):  # noqa: E741
        """exp(2 pi i (u l + v m + w depth)), as [row, channel, direction]."""
        paths = self.uvw @ np.stack([l, m, depth])
        return np.exp(2j * np.pi * paths[:, None, :] * self.frequencies[:, None] / LIGHT)


def make_scene(shape, pixel, rows=200, channels=3, real=np.float32, seed=1):
    """With 20000 samples or more, and many channels, the library compresses them."""
    random = np.random.default_rng(seed)
    samples = (rows, channels)
    reach = 0.4 / pixel * LIGHT / 1.5e9
    mask = (random.random(samples) < 0.7).astype(np.uint8)
    mask[::5] = 0
    mask[1::5, : channels // 2] = 0
    return Scene(
        uvw=random.uniform(-1, 1, (rows, 3)) * [reach, reach, reach / 2],
        frequencies=np.linspace(1.3e9, 1.5e9, channels),
        values=random.normal(size=(rows, 2 * channels))
        .astype(real)
        .view(np.promote_types(real, np.complex64)),
        weights=random.uniform(0.5, 1.5, samples).astype(real),
        mask=mask,
        image=random.normal(size=shape).astype(real),
    )


def sparse_image(shape, real, count=40):
    """Some pixels, the corners among them, and an image that is empty elsewhere."""
    random = np.random.default_rng(2)
    size = shape[0] * shape[1]
    corners = [0, shape[1] - 1, size - shape[1], size - 1]
    pixels = np.unravel_index(np.union1d(corners, random.choice(size, count)), shape)
    image = np.zeros(shape, real)
    image[pixels] = random.uniform(1, 2, len(pixels[0]))
    return pixels, image
