"""skw_plan, on NumPy arrays."""

import ctypes as c
import operator
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import ArgumentError
from ._library import (
    PRECISION_DOUBLE,
    PRECISION_SINGLE,
    ContextOptions,
    Geometry,
    PlanOptions,
    StrPath,
    chars_of,
    library,
    sized,
)
from ._worker import Worker

Reals = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]


class Handles:
    def __init__(self, mask: NDArray[Any] | None) -> None:
        self.context, self.plan = c.c_void_p(), c.c_void_p()
        self.mask = mask  # the library reads it at every call

    def cancel(self) -> None:
        if self.context:
            library.skw_context_cancel(self.context)

    def resume(self) -> None:
        if self.context:
            library.skw_context_resume(self.context)

    def destroy(self) -> None:
        library.skw_plan_destroy(self.plan)
        library.skw_context_destroy(self.context)


def _address(array: NDArray[Any] | None) -> int | None:
    return None if array is None else array.ctypes.data


def checked_count(name: str, value: int) -> int:
    """ctypes would wrap a value that does not fit."""
    if not 0 <= operator.index(value) < 2**31:
        raise ArgumentError(f"{name} is out of range: {value}")
    return int(value)


def _pair(name: str, value: Any) -> tuple[Any, Any]:
    if np.shape(value) not in ((), (2,)):
        raise ArgumentError(f"{name} must be one number or two, not {value!r}")
    return (value, value) if np.ndim(value) == 0 else (value[0], value[1])


def check_shape(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ArgumentError(f"{name} must have the shape {shape}, not {array.shape}")


def _check_array(name: str, array: object, shape: tuple[int, ...], dtype: DTypeLike) -> None:
    if not isinstance(array, np.ndarray):
        raise ArgumentError(f"{name} must be a NumPy array, not {type(array).__name__}")
    check_shape(name, array, shape)
    if array.dtype != dtype:
        raise ArgumentError(f"{name} must hold {np.dtype(dtype)}, not {array.dtype}")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ArgumentError(f"{name} must be contiguous in C order: see numpy.ascontiguousarray")


def _output(
    out: NDArray[Any] | None, shape: tuple[int, ...], dtype: DTypeLike, *inputs: NDArray[Any] | None
) -> NDArray[Any]:
    if out is None:
        return np.empty(shape, dtype)
    _check_array("out", out, shape, dtype)
    if not out.flags.writeable:
        raise ArgumentError("the output array is read-only")
    if any(array is not None and np.may_share_memory(out, array) for array in inputs):
        raise ArgumentError("the output array overlaps an input")
    return out


def precision_of(array: object) -> tuple[int, DTypeLike, DTypeLike]:
    """The library's name for the precision of an array, and its real and complex types."""
    if isinstance(array, np.ndarray) and array.dtype.char in "dD":
        return PRECISION_DOUBLE, np.float64, np.complex128
    return PRECISION_SINGLE, np.float32, np.complex64


def coordinates(uvw: ArrayLike, frequencies: ArrayLike) -> tuple[Reals, Reals]:
    uvw, frequencies = np.asarray(uvw, np.float64), np.asarray(frequencies, np.float64)
    if uvw.ndim != 2 or uvw.shape[1] != 3:
        raise ArgumentError(f"uvw must have the shape (rows, 3), not {uvw.shape}")
    if frequencies.ndim != 1:
        raise ArgumentError(f"the frequencies must have one axis, not {frequencies.ndim}")
    return uvw, frequencies


class Plan:
    """The measurement equation for one set of samples and one image, to be applied many times.

        V = sum over pixels of S exp(+2 pi i (u l + v m + w (n - 1)))

    Images are as in a FITS file: `image[y, x]` looks towards
    l = centre[0] + (width/2 - x) pixel[0] and m = centre[1] + (y - height/2) pixel[1].

    Arrays are used in place, so they must be contiguous in C order. Those of one call are all
    float32 and complex64, or all float64 and complex128. Other threads run during a call; those
    that share a plan take turns. Close a plan, or use `with`, to free its memory at a known time.
    """

    _echo = False

    def __init__(
        self,
        uvw: ArrayLike,
        frequencies: ArrayLike,
        size: int | tuple[int, int],
        pixel: float | tuple[float, float],
        *,
        tolerance: float = 1e-4,
        centre: tuple[float, float] = (0.0, 0.0),
        mask: NDArray[np.bool_] | NDArray[np.uint8] | None = None,
        divide_by_n: bool = False,
        past_horizon: bool = False,
        double: bool = False,
        threads: int = 0,
        backend: str | None = None,
        devices: str | None = None,
        idg_mode: str | None = None,
        gpu_mem: str | float | None = None,
        config: StrPath | None = None,
        trace: StrPath | None = None,
    ) -> None:
        """Chooses the method and sorts the samples.

        uvw: (rows, 3), in metres.
        frequencies: (channels,), in Hz.
        size: (width, height), both even; or one number for a square.
        pixel: its size in l and m, in radians; or one number.
        tolerance: the relative error against a direct sum, from 1e-13 to 1e-2.
        centre: the l and m of the image's centre.
        mask: (rows, channels). Samples with zero are not imaged, and are predicted as zero. The
            plan keeps this array, which must not change.
        divide_by_n: whether the sum above has a factor 1/n.
        past_horizon: whether pixels beyond the horizon take part, with n = -sqrt(l^2 + m^2 - 1).
        double: plan for double precision at once. Arrays of doubles, and tolerances below 1e-6,
            get it anyway, at their first call.
        threads: 0 for all that are allowed.
        backend, devices, idg_mode, gpu_mem, config: as the command's flags.
        trace: a file for a Chrome trace, complete after `close`.
        """
        uvw, frequencies = (np.require(a, None, ["C", "A"]) for a in coordinates(uvw, frequencies))
        width, height = (checked_count("the image's size", side) for side in _pair("size", size))
        self._image_shape, self._sample_shape = (height, width), (len(uvw), len(frequencies))
        if mask is not None:
            is_bool = getattr(mask, "dtype", None) == np.bool_
            _check_array("mask", mask, self._sample_shape, np.bool_ if is_bool else np.uint8)
        if tolerance == 0:  # the library would take its default
            raise ArgumentError("the tolerance must be from 1e-13 to 1e-2, not 0")

        geometry = sized(Geometry, width, height, *_pair("pixel", pixel), *_pair("centre", centre))
        options = sized(PlanOptions, c.pointer(geometry), tolerance, *self._sample_shape)
        options.mask, options.divide_by_n = _address(mask), bool(divide_by_n)
        options.past_horizon = bool(past_horizon)
        options.precision = PRECISION_DOUBLE if double else PRECISION_SINGLE
        texts = {
            "backend": backend,
            "devices": devices,
            "idg_mode": idg_mode,
            "gpu_memory": None if gpu_mem is None else str(gpu_mem),
            "config": config,
            "trace": trace,
        }
        given = {name: chars_of(text) for name, text in texts.items() if text is not None}
        machine = sized(ContextOptions, checked_count("the number of threads", threads), **given)

        handles = self._handles = Handles(mask)
        self._worker = Worker(handles, self._echo)
        self._release = weakref.finalize(self, self._worker.close)
        machine.log = self._worker.log_callback

        def create() -> None:
            options.uvw, options.frequencies = _address(uvw), _address(frequencies)
            library.skw_context_create(machine, handles.context)
            library.skw_plan_create(handles.context, options, handles.plan)

        try:
            self._worker.call(create)
        except BaseException:
            self._release()
            raise

    @property
    def image_shape(self) -> tuple[int, int]:
        """(height, width)"""
        return self._image_shape

    @property
    def sample_shape(self) -> tuple[int, int]:
        """(rows, channels)"""
        return self._sample_shape

    def forward(
        self, model: Reals, weights: Reals | None = None, *, out: Complexes | None = None
    ) -> Complexes:
        """The visibilities of a model in Jy a pixel, times the weights."""
        precision, real, complex_ = precision_of(model)
        _check_array("the model", model, self._image_shape, real)
        if weights is not None:
            _check_array("the weights", weights, self._sample_shape, real)
        values = _output(out, self._sample_shape, complex_, model, weights)
        self._apply(library.skw_plan_predict_as, precision, model, weights, values)
        return values

    def adjoint(
        self,
        values: Complexes | None = None,
        weights: Reals | None = None,
        *,
        out: Reals | None = None,
    ) -> Reals:
        """The image of weights times values; without values, the PSF.

        Divide it by the sum of the weights for Jy/beam. A value without weight may be NaN.
        """
        first = next((array for array in (values, weights, out) if array is not None), None)
        precision, real, complex_ = precision_of(first)
        if values is not None:
            _check_array("the visibilities", values, self._sample_shape, complex_)
        if weights is not None:
            _check_array("the weights", weights, self._sample_shape, real)
        image = _output(out, self._image_shape, real, values, weights)
        self._apply(library.skw_plan_image_as, precision, values, weights, image)
        return image

    def _apply(self, function: Any, precision: int, *arrays: NDArray[Any] | None) -> None:
        plan = self._handles.plan
        self._worker.call(lambda: function(plan, precision, *map(_address, arrays)))

    def close(self) -> None:
        """Frees the plan, once any call in progress has ended. It is fine to do so twice."""
        context = self._handles.context
        self._release.detach()
        self._worker.close(lambda: library.skw_context_finish(context))

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a plan cannot be copied or pickled: make another")


class EchoingPlan(Plan):
    """Prints the library's log."""

    _echo = True
