"""libskyweft through ctypes: where it is, and the declarations of its public headers."""

import ctypes as c
import os
import sys
from pathlib import Path
from typing import Any, TypeVar

from ._errors import BY_STATUS, ArgumentError, Error

StrPath = str | os.PathLike[str]

LOG_WARNING, LOG_INFO, LOG_VERBOSE = range(3)
CHANNEL_MFS = -1
PROJECTIONS = ("auto", "sin", "cea", "zea")
PRECISION_SINGLE, PRECISION_DOUBLE = range(2)


def _find_prefix() -> Path:
    if chosen := os.environ.get("SKYWEFT_PREFIX"):
        return Path(chosen).absolute()
    # An editable installation has two folders.
    for folder in sys.modules["skyweft"].__path__:
        if Path(folder, "_native").is_dir():
            return Path(folder, "_native")
    raise ImportError(
        "skyweft's library is not built: use `pip install .`, or run `./dev build` and set "
        "SKYWEFT_PREFIX to the folder `build`"
    )


def _load(path: Path) -> c.CDLL:
    if not path.exists():
        raise ImportError(f"skyweft's library {path} does not exist")
    # OpenMP reads these as it is loaded. Threads that spin would starve another job's.
    wanted = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "1000"}
    added = wanted if os.environ.keys().isdisjoint(wanted) else {}
    os.environ.update(added)
    try:
        return c.CDLL(str(path))
    except OSError as error:
        raise ImportError(
            f"cannot load {path}: {error}. It needs the system's cfitsio, ERFA, hwloc, Jansson, "
            "libpng, libyaml, libltdl and libgomp, in the versions that it was built with"
        ) from None
    finally:
        for name in added:
            del os.environ[name]


_prefix = _find_prefix()
COMMAND = _prefix / "bin" / "skyweft"
library = _load(_prefix / "lib" / "libskyweft.so")


class Geometry(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("width", c.c_uint32),
        ("height", c.c_uint32),
        ("pixel_l", c.c_double),
        ("pixel_m", c.c_double),
        ("centre_l", c.c_double),
        ("centre_m", c.c_double),
    )


class PlanOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("geometry", c.POINTER(Geometry)),
        ("tolerance", c.c_double),
        ("rows", c.c_size_t),
        ("channels", c.c_size_t),
        ("uvw", c.c_void_p),
        ("frequencies", c.c_void_p),
        ("mask", c.c_void_p),
        ("divide_by_n", c.c_int),
        ("precision", c.c_size_t),
        ("past_horizon", c.c_int),
    )


class JobImage(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("kind", c.c_char_p),
        ("interval", c.c_int),
        ("channel", c.c_int),
        ("polarization", c.c_int),
        ("width", c.c_uint32),
        ("height", c.c_uint32),
        ("pixels", c.POINTER(c.c_float)),
        ("header", c.c_char_p),
    )


class JobModel(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("input", c.c_size_t),
        ("input_rows", c.c_uint64),
        ("rows", c.c_size_t),
        ("channels", c.c_size_t),
        ("correlations", c.c_size_t),
        ("row_numbers", c.POINTER(c.c_uint64)),
        ("values", c.POINTER(c.c_float)),
    )


LogCallback = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)
ProgressCallback = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_double, c.c_double)
NoticeCallback = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
ImageCallback = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(JobImage))
ModelCallback = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(JobModel))


class ContextOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("threads", c.c_int),
        ("backend", c.c_char_p),
        ("devices", c.c_char_p),
        ("idg_mode", c.c_char_p),
        ("gpu_memory", c.c_char_p),
        ("memory_percent", c.c_double),
        ("memory_bytes", c.c_uint64),
        ("config", c.c_char_p),
        ("trace", c.c_char_p),
        ("log", LogCallback),
        ("progress", ProgressCallback),
        ("user", c.c_void_p),
        ("gridder", c.c_char_p),
    )


class JobOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("log", LogCallback),
        ("progress", ProgressCallback),
        ("image", ImageCallback),
        ("user", c.c_void_p),
        ("no_fits_files", c.c_int),
        ("model", ModelCallback),
        ("notice", NoticeCallback),
    )


class JobGains(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("time_count", c.c_size_t),
        ("antenna_count", c.c_size_t),
        ("feeds", c.c_size_t),
        ("times", c.POINTER(c.c_double)),
        ("antennas", c.POINTER(c.c_char_p)),
        ("values", c.POINTER(c.c_float)),
    )


class JobResult(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("plane_count", c.c_size_t),
        ("planes", c.c_void_p),
        ("main_plane", c.c_void_p),
        ("samples_used", c.c_uint64),
        ("samples_dropped", c.c_uint64),
        ("seconds", c.c_double),
        ("json", c.c_char_p),
        ("gains", c.POINTER(JobGains)),
    )


class MosaicOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("prefix", c.c_char_p),
        ("tile_count", c.c_size_t),
        ("tiles", c.POINTER(c.c_char_p)),
        ("pixel", c.c_double),
        ("beam_major", c.c_double),
        ("beam_minor", c.c_double),
        ("beam_angle", c.c_double),
        ("beam_limit", c.c_double),
        ("projection", c.c_int),
        ("join_bands", c.c_int),
        ("tile_noise", c.POINTER(c.c_double)),
    )


def _check(status: Any, *_call: Any) -> Any:
    """The message stays with the thread that failed, so it is fetched at once."""
    if status:
        raise BY_STATUS.get(status, Error)(text_of(library.skw_last_error()))


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, name)
    function.restype, function.argtypes = result, arguments
    if result is _Status:
        function.errcheck = _check


_Status, _Pointer = c.c_int, c.c_void_p
_declare("skw_version", c.c_char_p)
_declare("skw_last_error", c.c_char_p)
_declare("skw_context_create", _Status, c.POINTER(ContextOptions), c.POINTER(_Pointer))
_declare("skw_context_finish", _Status, _Pointer)
_declare("skw_context_destroy", None, _Pointer)
_declare("skw_context_cancel", None, _Pointer)
_declare("skw_context_resume", None, _Pointer)
_declare("skw_plan_create", _Status, _Pointer, c.POINTER(PlanOptions), c.POINTER(_Pointer))
_declare("skw_plan_destroy", None, _Pointer)
_declare("skw_plan_image_as", _Status, _Pointer, c.c_int, _Pointer, _Pointer, _Pointer)
_declare("skw_plan_predict_as", _Status, _Pointer, c.c_int, _Pointer, _Pointer, _Pointer)
_declare("skw_job_flag_values", c.c_char_p, c.c_char_p)
_declare("skw_job_create", _Status, c.c_int, _Pointer, c.POINTER(JobOptions), c.POINTER(_Pointer))
_declare("skw_job_run", _Status, _Pointer)
_declare("skw_job_cancel", None, _Pointer)
_declare("skw_job_results", c.POINTER(JobResult), _Pointer)
_declare("skw_job_destroy", None, _Pointer)
_declare("skw_mosaic", _Status, _Pointer, c.POINTER(MosaicOptions))

_Sized = TypeVar("_Sized", bound=c.Structure)


def sized(kind: type[_Sized], *values: object, **named: object) -> _Sized:
    """A struct whose struct_size is set."""
    return kind(c.sizeof(kind), *values, **named)


def text_of(chars: bytes) -> str:
    return chars.decode(errors="replace")


def chars_of(word: StrPath) -> bytes:
    chars = os.fsencode(word)
    if b"\0" in chars:
        raise ArgumentError(f"{word!r} holds a null character")
    return chars
