"""An exception for each skw_status."""


class Error(RuntimeError):
    """Every failure of skyweft. The text is the library's message."""


class ArgumentError(Error, ValueError):
    """A keyword or an array is wrong."""


class InputError(Error):
    """A file cannot be read, or holds nothing usable."""


class OutputError(Error):
    """A file or a column cannot be written."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class DeviceError(Error):
    """A device or its driver failed."""


class UnsupportedError(Error):
    """A plugin is missing, or lacks something that the request needs."""


class SkyweftWarning(UserWarning):
    """What the command would print as a warning."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: InputError,
    3: OutputError,
    4: OutOfMemoryError,
    5: DeviceError,
    6: UnsupportedError,
}
