"""Radio-interferometric imaging: arrays through `Plan` or `wgridder`, and files through `image`."""

from . import wgridder
from ._catalog import Prediction, predict_catalog
from ._devices import Device, devices, gpu_count, is_gpu_available
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    InputError,
    OutOfMemoryError,
    OutputError,
    SkyweftWarning,
    UnsupportedError,
)
from ._gains import Gains
from ._images import Image, Result
from ._job import image
from ._library import library as _c
from ._mosaic import Mosaic, mosaic
from ._photometry import read_photometry
from ._plan import Plan
from .wgridder import dirty2vis, vis2dirty

__version__: str = _c.skw_version().decode()

__all__ = [
    "ArgumentError",
    "Device",
    "DeviceError",
    "Error",
    "Gains",
    "Image",
    "InputError",
    "Mosaic",
    "OutOfMemoryError",
    "OutputError",
    "Plan",
    "Prediction",
    "Result",
    "SkyweftWarning",
    "UnsupportedError",
    "devices",
    "dirty2vis",
    "gpu_count",
    "image",
    "is_gpu_available",
    "mosaic",
    "predict_catalog",
    "read_photometry",
    "vis2dirty",
    "wgridder",
]
