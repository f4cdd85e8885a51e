"""skw_mosaic: finished tiles, joined."""

import ctypes as c
import math
import os
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._images import Image
from ._job import Paths, paths_of
from ._library import (
    PROJECTIONS,
    ContextOptions,
    MosaicOptions,
    StrPath,
    chars_of,
    library,
    sized,
)
from ._plan import Handles, checked_count
from ._worker import Progress, Worker

_BLOCK, _END = 2880, "END".ljust(80)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """The pixels are mapped from the files, read-only and big-endian, so a day's take no memory."""

    image: Image
    noise: Image
    tile_noise: NDArray[np.float64]
    """Each tile's, at the common resolution and its beam's peak. NaN for one that was left out."""


def _map(prefix: str, kind: str) -> Image:
    with open(f"{prefix}-{kind}.fits", "rb") as file:
        cards = ""
        while (card := file.read(len(_END)).decode()) not in (_END, ""):
            cards += card
        bare = Image(kind, kind, 0, None, 0, np.zeros((0, 0), np.float32), cards)
        shape, start = (bare.header["NAXIS2"], bare.header["NAXIS1"]), file.tell()
        return replace(bare, data=np.memmap(file, ">f4", "r", start + -start % _BLOCK, shape))


def _positive(name: str, value: float | None) -> float:
    """The library would take zero for its default."""
    if value is not None and not 0 < value < 2**63:
        raise ArgumentError(f"{name} must be above zero and finite, not {value!r}")
    return value or 0


def _beam(beam: float | tuple[float, float, float] | None) -> list[float]:
    if beam is None:
        return [0, 0, 0]
    if np.shape(beam) not in ((), (3,)):
        raise ArgumentError(f"beam_arcsec must be one number or three, not {beam!r}")
    major, minor, angle = map(float, np.ravel(beam if np.ndim(beam) else np.outer(beam, [1, 1, 0])))
    axes = [_positive("beam_arcsec", axis) / 3600 for axis in (major, minor)]
    return [math.radians(degrees) for degrees in (*axes, angle)]


def mosaic(
    tiles: Paths,
    name: StrPath,
    *,
    pixel_arcsec: float | None = None,
    beam_arcsec: float | tuple[float, float, float] | None = None,
    primary_beam_limit: float | None = None,
    projection: str = "auto",
    join_bands: bool = False,
    abs_mem: float | None = None,
    threads: int = 0,
    progress: Progress | None = None,
) -> Mosaic:
    """Joins tiles into NAME-image-pb.fits and NAME-noise.fits, as `skyweft mosaic` does.

    tiles: files named TILE-image-pb.fits, with their beam files beside them.
    pixel_arcsec: default: the tiles' finest.
    beam_arcsec: the common resolution: a FWHM, or the major and minor ones and the position angle
        in degrees. Default: the finest that all the tiles reach.
    primary_beam_limit: use a tile where its response is this share of its peak. Default: 0.1.
    projection: "auto", "sin", "cea" or "zea".
    join_bands: accept tiles of different frequencies.
    abs_mem: refuse tiles that would need more memory than this, in GB.
    threads: 0 for all that are allowed.
    progress: as in `image`.
    """
    if projection not in PROJECTIONS:
        raise ArgumentError(f"projection must be one of {PROJECTIONS}, not {projection!r}")
    paths = [chars_of(path) for path in paths_of(tiles)]
    noise = (c.c_double * len(paths))()
    options = sized(
        MosaicOptions,
        chars_of(name),
        len(paths),
        (c.c_char_p * len(paths))(*paths),
        math.radians(_positive("pixel_arcsec", pixel_arcsec) / 3600),
        *_beam(beam_arcsec),
        beam_limit=_positive("primary_beam_limit", primary_beam_limit),
        projection=PROJECTIONS.index(projection),
        join_bands=bool(join_bands),
        tile_noise=noise,
    )
    memory = min(math.ceil(_positive("abs_mem", abs_mem) * 2**30), 2**63)
    choices = sized(ContextOptions, checked_count("threads", threads), memory_bytes=memory)
    handles = Handles(None)
    worker = Worker(handles)
    choices.log, choices.progress = worker.log_callback, worker.progress_callback(progress)
    try:
        worker.call(lambda: library.skw_context_create(choices, handles.context))
        worker.call(lambda: library.skw_mosaic(handles.context, options))
    finally:
        worker.close()
    prefix = os.fsdecode(name)
    return Mosaic(_map(prefix, "image-pb"), _map(prefix, "noise"), np.array(noise))
