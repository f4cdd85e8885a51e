"""ducc's calls, in terms of a plan."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._errors import ArgumentError
from .._plan import Complexes, EchoingPlan, Plan, Reals, check_shape, coordinates, precision_of

_TIGHTEST, _LOOSEST = 1e-13, 1e-2
_TIGHTEST_SINGLE = 1e-6
_FEW_SAMPLES = 10_000


@dataclass(frozen=True)
class _Axis:
    """Of ducc's image."""

    column: int  # of uvw
    pixel: float
    centre: float
    flip: bool
    count: int = 0

    @property
    def sign(self) -> int:
        return -1 if self.flip else 1


@dataclass(frozen=True)
class _Request:
    """What both directions share."""

    uvw: ArrayLike
    freq: ArrayLike
    mask: ArrayLike | None
    x: _Axis
    y: _Axis
    epsilon: float
    do_wgridding: bool
    flip_w: bool
    divide_by_n: bool
    nthreads: int
    verbosity: int
    backend: str | None

    def plan(self, shape: tuple[int, ...], transposed: bool, real: DTypeLike) -> Plan:
        """Turns the baselines instead of the image, so that ducc's array is ours as it lies."""
        if not self.epsilon >= _TIGHTEST:
            raise ArgumentError(f"epsilon must be at least {_TIGHTEST:g}, not {self.epsilon:g}")
        x, y = replace(self.x, count=shape[0]), replace(self.y, count=shape[1])
        slow, fast = (y, x) if transposed else (x, y)
        zoom = 1 if self.do_wgridding else _zoom_inside_horizon(x, y)
        uvw, freq = coordinates(self.uvw, self.freq)
        turned = np.empty(uvw.shape)
        np.multiply(uvw[:, fast.column], fast.sign / zoom, out=turned[:, 0])
        np.multiply(uvw[:, slow.column], -slow.sign / zoom, out=turned[:, 1])
        if self.do_wgridding:
            np.multiply(uvw[:, 2], -1 if self.flip_w else 1, out=turned[:, 2])
        else:
            turned[:, 2] = 0
        return (EchoingPlan if self.verbosity else Plan)(
            turned,
            freq,
            (fast.count, slow.count),
            (zoom * fast.pixel, zoom * slow.pixel),
            # ducc mirrors the centre along with a flipped coordinate.
            centre=(-zoom * fast.sign * fast.centre, zoom * slow.sign * slow.centre),
            tolerance=_tolerance(self.epsilon, len(uvw) * len(freq)),
            mask=_mask(self.mask),
            divide_by_n=self.divide_by_n and self.do_wgridding,
            past_horizon=not self.divide_by_n,
            double=real == np.float64,
            threads=self.nthreads,
            backend=self.backend,
        )


def _tolerance(epsilon: float, samples: int) -> float:
    """A plan bounds the mean over the samples. A few may all have twice that, and cost little."""
    tightest = _TIGHTEST_SINGLE if epsilon >= _TIGHTEST_SINGLE else _TIGHTEST
    tolerance = min(epsilon, _LOOSEST)
    return max(tolerance / 2, tightest) if samples < _FEW_SAMPLES else tolerance


def _zoom_inside_horizon(x: _Axis, y: _Axis) -> float:
    """Without w the sum is a plain Fourier transform, and has no horizon. So a wide field is
    shrunk and its baselines are stretched, by a power of two, which changes no phase."""
    reach = math.hypot(*(abs(axis.centre) + axis.count * axis.pixel / 2 for axis in (x, y)))
    return 2.0 ** -math.frexp(8 * reach)[1] if 8 * reach > 1 else 1


def _mask(mask: ArrayLike | None) -> NDArray[Any] | None:
    if mask is None:
        return None
    mask = np.asarray(mask)
    return _plain(mask if mask.dtype in (np.bool_, np.uint8) else mask != 0)


def _plain(array: NDArray[Any], dtype: DTypeLike = None) -> NDArray[Any]:
    """Copies only if the library cannot take the array as it is."""
    return np.require(array, dtype, ["C", "A"])


def _weights(wgt: ArrayLike | None, real: DTypeLike) -> Reals | None:
    if wgt is not None and np.iscomplexobj(wgt):
        raise ArgumentError("wgt must be real")
    return None if wgt is None else _plain(np.asarray(wgt), real)


def _matrix(name: str, given: ArrayLike, *dtypes: DTypeLike) -> NDArray[Any]:
    array = np.asarray(given)
    if array.ndim not in (2, 3) or array.dtype not in dtypes:
        wanted = " or ".join(str(np.dtype(dtype)) for dtype in dtypes)
        raise ArgumentError(
            f"{name} must have 2 or 3 axes and hold {wanted}, not {array.ndim} and {array.dtype}"
        )
    return array


def _output(name: str, given: object, dtype: DTypeLike) -> NDArray[Any]:
    if not isinstance(given, np.ndarray) or not given.flags.writeable:
        raise ArgumentError(f"{name} must be a NumPy array that can be written")
    return _matrix(name, given, dtype)


def _correlations(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.ndim == 3 else array[None]


def _each_weight(
    wgt: ArrayLike | None, shape: tuple[int, ...], real: DTypeLike
) -> list[Reals | None]:
    weights, count = _weights(wgt, real), math.prod(shape[:-2])
    if weights is None or weights.ndim < 3:
        return [weights] * count
    check_shape("wgt", weights, shape)
    return list(weights)


def _is_transposed(image: NDArray[Any]) -> bool:
    return image.flags.f_contiguous and not image.flags.c_contiguous


def _target(out: NDArray[Any]) -> NDArray[Any]:
    return out if out.flags.c_contiguous and out.flags.aligned else np.empty(out.shape, out.dtype)


def vis2dirty(
    *,
    uvw: ArrayLike,
    freq: ArrayLike,
    vis: ArrayLike,
    wgt: ArrayLike | None = None,
    npix_x: int = 0,
    npix_y: int = 0,
    pixsize_x: float,
    pixsize_y: float,
    epsilon: float,
    do_wgridding: bool = False,
    nthreads: int = 1,
    verbosity: int = 0,
    mask: ArrayLike | None = None,
    flip_u: bool = False,
    flip_v: bool = False,
    flip_w: bool = False,
    divide_by_n: bool = True,
    dirty: Reals | None = None,
    sigma_min: float = 1.1,
    sigma_max: float = 2.6,
    center_x: float = 0.0,
    center_y: float = 0.0,
    allow_nshift: bool = True,
    double_precision_accumulation: bool = False,
    backend: str | None = None,
) -> Reals:
    """The adjoint of `dirty2vis`: the (npix_x, npix_y) image of `vis`, in its precision.

    It goes into `dirty` if that is given, and the sizes may then be left out.
    """
    values = _plain(_matrix("vis", vis, np.complex64, np.complex128))
    real = precision_of(values)[1]
    if dirty is None:
        if npix_x <= 0 or npix_y <= 0:
            raise ArgumentError("give a positive npix_x and npix_y, or the array `dirty`")
        dirty = np.empty((*values.shape[:-2], npix_x, npix_y), real)
    image = _output("dirty", dirty, real)
    sides = (npix_x, npix_y) if npix_x or npix_y else image.shape[-2:]
    check_shape("dirty", image, (*values.shape[:-2], *sides))
    weights = _each_weight(wgt, values.shape, real)
    x, y = _Axis(0, pixsize_x, center_x, flip_u), _Axis(1, pixsize_y, center_y, flip_v)
    how = (epsilon, do_wgridding, flip_w, divide_by_n, nthreads, verbosity, backend)
    transposed = image.ndim == 2 and _is_transposed(image)
    with _Request(uvw, freq, mask, x, y, *how).plan(sides, transposed, real) as plan:
        planes = _correlations(image.T if transposed else image)
        for own, weight, plane in zip(_correlations(values), weights, planes, strict=True):
            made = plan.adjoint(own, weight, out=_target(plane))
            if made is not plane:
                plane[...] = made
    return dirty


def dirty2vis(
    *,
    uvw: ArrayLike,
    freq: ArrayLike,
    dirty: ArrayLike,
    wgt: ArrayLike | None = None,
    pixsize_x: float,
    pixsize_y: float,
    epsilon: float,
    do_wgridding: bool = False,
    nthreads: int = 1,
    verbosity: int = 0,
    mask: ArrayLike | None = None,
    flip_u: bool = False,
    flip_v: bool = False,
    flip_w: bool = False,
    divide_by_n: bool = True,
    vis: Complexes | None = None,
    sigma_min: float = 1.1,
    sigma_max: float = 2.6,
    center_x: float = 0.0,
    center_y: float = 0.0,
    allow_nshift: bool = True,
    backend: str | None = None,
) -> Complexes:
    """The (rows, channels) visibilities of `dirty`, in its precision; in `vis` if that is given.

    uvw is in metres, freq in Hz, and the pixel sizes and the centre in radians. `epsilon` is the
    relative error allowed, at least 1e-13. Samples whose `mask` is zero come out as zero. Without
    `do_wgridding`, w is taken as 0 and n as 1. `nthreads=0` takes all that are allowed. `backend`
    is "cpu", "opencl", "cuda" or a plugin's name; by default it is chosen as the command does.
    """
    image = _matrix("dirty", dirty, np.float32, np.float64)
    _, real, complex_ = precision_of(image)
    x, y = _Axis(0, pixsize_x, center_x, flip_u), _Axis(1, pixsize_y, center_y, flip_v)
    how = (epsilon, do_wgridding, flip_w, divide_by_n, nthreads, verbosity, backend)
    transposed = image.ndim == 2 and _is_transposed(image)
    with _Request(uvw, freq, mask, x, y, *how).plan(image.shape[-2:], transposed, real) as plan:
        shape = (*image.shape[:-2], *plan.sample_shape)
        vis = np.empty(shape, complex_) if vis is None else vis
        values = _output("vis", vis, complex_)
        check_shape("vis", values, shape)
        planes, weights = (
            _correlations(image.T if transposed else image),
            _each_weight(wgt, shape, real),
        )
        for plane, weight, own in zip(planes, weights, _correlations(values), strict=True):
            made = plan.forward(_plain(plane), weight, out=_target(own))
            if made is not own:
                own[...] = made
    return vis


def ms2dirty(
    uvw: ArrayLike,
    freq: ArrayLike,
    ms: ArrayLike,
    wgt: ArrayLike | None = None,
    npix_x: int = 0,
    npix_y: int = 0,
    pixsize_x: float = 0.0,
    pixsize_y: float = 0.0,
    nu: int = 0,
    nv: int = 0,
    epsilon: float = 0.0,
    do_wstacking: bool = False,
    nthreads: int = 1,
    verbosity: int = 0,
    mask: ArrayLike | None = None,
    double_precision_accumulation: bool = False,
    *,
    backend: str | None = None,
) -> Reals:
    """ducc's older form of `vis2dirty`. The sizes and `epsilon` must be given."""
    return vis2dirty(
        uvw=uvw,
        freq=freq,
        vis=ms,
        wgt=wgt,
        npix_x=npix_x,
        npix_y=npix_y,
        pixsize_x=pixsize_x,
        pixsize_y=pixsize_y,
        epsilon=epsilon,
        do_wgridding=do_wstacking,
        nthreads=nthreads,
        verbosity=verbosity,
        mask=mask,
        backend=backend,
    )


def dirty2ms(
    uvw: ArrayLike,
    freq: ArrayLike,
    dirty: ArrayLike,
    wgt: ArrayLike | None = None,
    pixsize_x: float = 0.0,
    pixsize_y: float = 0.0,
    nu: int = 0,
    nv: int = 0,
    epsilon: float = 0.0,
    do_wstacking: bool = False,
    nthreads: int = 1,
    verbosity: int = 0,
    mask: ArrayLike | None = None,
    *,
    backend: str | None = None,
) -> Complexes:
    """ducc's older form of `dirty2vis`. The pixel sizes and `epsilon` must be given."""
    return dirty2vis(
        uvw=uvw,
        freq=freq,
        dirty=dirty,
        wgt=wgt,
        pixsize_x=pixsize_x,
        pixsize_y=pixsize_y,
        epsilon=epsilon,
        do_wgridding=do_wstacking,
        nthreads=nthreads,
        verbosity=verbosity,
        mask=mask,
        backend=backend,
    )
