"""The functions of `ducc0.wgridder.experimental`.

With baseline-dependent averaging, row r has the frequencies of list `freqlist_id[r]`. The lists lie
end to end in `freqlist_freqs`, and so do the rows in `vis`, `wgt` and `mask`. The other keywords
are those of `vis2dirty` and `dirty2vis`. Each list costs one of those calls.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import ArgumentError
from .._plan import Complexes, Reals, check_shape, coordinates, precision_of
from ._calls import dirty2vis, vis2dirty

__all__ = ["dirty2vis", "dirty2vis_bda", "vis2dirty", "vis2dirty_bda"]


class _Rows:
    def __init__(self, uvw: ArrayLike, ids: ArrayLike, counts: ArrayLike, freq: ArrayLike) -> None:
        self.uvw, self.freq = coordinates(uvw, freq)
        self.ids, self.counts = np.asarray(ids, np.int64), np.asarray(counts, np.int64)
        check_shape("freqlist_id", self.ids, (len(self.uvw),))
        if self.counts.ndim != 1 or not len(self.counts) or self.counts.min() < 1:
            raise ArgumentError("freqlist_nfreqs must be a list of positive counts")
        check_shape("freqlist_freqs", self.freq, (int(self.counts.sum()),))
        if np.any((self.ids < 0) | (self.ids >= len(self.counts))):
            raise ArgumentError(f"each freqlist_id must be from 0 to {len(self.counts) - 1}")
        self.size = int(self.counts[self.ids].sum())

    def lists(
        self, **arrays: ArrayLike | None
    ) -> Iterator[tuple[NDArray[np.int64], dict[str, Any]]]:
        """Where each list's samples are, and its keywords."""
        given = {name: np.asarray(array) for name, array in arrays.items() if array is not None}
        for name, array in given.items():
            check_shape(name, array, (self.size,))
        starts = np.cumsum(self.counts[self.ids]) - self.counts[self.ids]
        for number, freq in enumerate(np.split(self.freq, np.cumsum(self.counts)[:-1])):
            rows = self.ids == number
            places = starts[rows, None] + np.arange(len(freq))
            own = {name: array[places] for name, array in given.items()}
            yield places, {"uvw": self.uvw[rows], "freq": freq, **own}


def vis2dirty_bda(
    *,
    uvw: ArrayLike,
    freqlist_id: ArrayLike,
    freqlist_nfreqs: ArrayLike,
    freqlist_freqs: ArrayLike,
    vis: ArrayLike,
    wgt: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    dirty: Reals | None = None,
    **keywords: Any,
) -> Reals:
    """`vis2dirty` for rows with different lists of frequencies."""
    rows = _Rows(uvw, freqlist_id, freqlist_nfreqs, freqlist_freqs)
    lists = rows.lists(vis=vis, wgt=wgt, mask=mask)
    total = vis2dirty(**next(lists)[1], dirty=dirty, **keywords)
    for _, own in lists:
        total += vis2dirty(**own, dirty=np.empty_like(total), **keywords)
    return total


def dirty2vis_bda(
    *,
    uvw: ArrayLike,
    freqlist_id: ArrayLike,
    freqlist_nfreqs: ArrayLike,
    freqlist_freqs: ArrayLike,
    dirty: ArrayLike,
    wgt: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    vis: Complexes | None = None,
    **keywords: Any,
) -> Complexes:
    """`dirty2vis` for rows with different lists of frequencies."""
    rows, image = _Rows(uvw, freqlist_id, freqlist_nfreqs, freqlist_freqs), np.asarray(dirty)
    dtype = np.dtype(precision_of(image)[2])
    vis = np.empty(rows.size, dtype) if vis is None else vis
    if not isinstance(vis, np.ndarray) or vis.dtype != dtype or not vis.flags.writeable:
        raise ArgumentError(f"vis must be a NumPy array of {dtype} that can be written")
    check_shape("vis", vis, (rows.size,))
    if image.ndim != 2:
        raise ArgumentError(f"dirty must have two axes, not {image.ndim}")
    for places, own in rows.lists(wgt=wgt, mask=mask):
        vis[places] = dirty2vis(dirty=image, **own, **keywords)
    return vis
