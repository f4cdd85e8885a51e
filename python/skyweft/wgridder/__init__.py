"""The functions of `ducc0.wgridder`, with its keywords and its conventions.

    vis = wgt * sum over pixels of dirty / n * exp(-2 pi i (u l + v m - w (n - 1)))

`dirty[i, j]` lies at l = center_x + (i - npix_x/2) pixsize_x, and m likewise with j and y.

Beyond ducc, `vis` and `dirty` may have a first axis of correlations, which share one plan. `wgt`
may have it too.

`sigma_min`, `sigma_max`, `allow_nshift`, `double_precision_accumulation`, `nu` and `nv` only tune
ducc's way to `epsilon`. They are accepted, and have no effect: the planner finds its own.
"""

from . import experimental
from ._calls import dirty2ms, dirty2vis, ms2dirty, vis2dirty

__all__ = ["dirty2ms", "dirty2vis", "experimental", "ms2dirty", "vis2dirty"]
