"""skw_job: the whole job, from files."""

import ctypes as c
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._errors import ArgumentError
from ._flags import arguments_of, word_of
from ._gains import copy_gains
from ._images import Image, Result, copy_image
from ._library import (
    ImageCallback,
    JobGains,
    JobImage,
    JobModel,
    JobOptions,
    ModelCallback,
    NoticeCallback,
    StrPath,
    chars_of,
    library,
    sized,
    text_of,
)
from ._photometry import read_photometry
from ._sources import catalogue_files
from ._worker import Progress, Worker, warn

Paths = StrPath | Iterable[StrPath]

_CATALOGUES = ("photometry", "mask_sources", "selfcal_model")
# These read or write files under the default name, where the caller gives none.
_NAMED = ("continue", "checkpoint", "report", "reuse_primary_beam", "save_source_list")


class _Job:
    def __init__(self, options: JobOptions) -> None:
        self.handle = c.c_void_p()
        self.options = options  # keeps the callbacks alive

    def cancel(self) -> None:
        if self.handle:
            library.skw_job_cancel(self.handle)

    def resume(self) -> None:
        """A job that was cancelled is never called again."""

    def destroy(self) -> None:
        library.skw_job_destroy(self.handle)


def paths_of(path: Paths) -> list[Any]:
    return [path] if isinstance(path, str | bytes | os.PathLike) else list(path)


def run_job(
    path: Paths,
    flags: Mapping[str, object],
    progress: Progress | None,
    receive: Callable[[JobImage], None] | None = None,
    write_fits: bool = False,
    receive_model: Callable[[JobModel], None] | None = None,
    receive_gains: Callable[[JobGains], None] | None = None,
) -> dict[str, Any]:
    """Returns the statistics."""
    words = [chars_of(word) for word in (*arguments_of(flags), "--", *paths_of(path))]
    arguments = (c.c_char_p * len(words))(*words)
    options = sized(JobOptions, no_fits_files=not write_fits)
    job = _Job(options)
    worker = Worker(job)
    options.log = worker.log_callback
    # A keyword without effect must not go unnoticed where nobody reads the log.
    options.notice = NoticeCallback(lambda _user, line: worker.warn_caller(text_of(line)))
    options.progress = worker.progress_callback(progress)

    def relay(function: Callable[[Any], None]) -> Callable[[object, Any], int]:
        def callback(_user: object, given: Any) -> int:
            worker.shield(lambda: function(given.contents))
            return 0  # a failure has cancelled the job

        return callback

    if receive is not None:
        options.image = ImageCallback(relay(receive))
    if receive_model is not None:
        options.model = ModelCallback(relay(receive_model))
    try:
        worker.call(lambda: library.skw_job_create(len(words), arguments, options, job.handle))
        worker.call(lambda: library.skw_job_run(job.handle))
        result = library.skw_job_results(job.handle).contents
        if receive_gains is not None and result.gains:
            receive_gains(result.gains.contents)
        return dict(json.loads(text_of(result.json)))
    finally:
        worker.close()


@contextmanager
def _prefix_for_tables(flags: Mapping[str, object], write_fits: bool) -> Iterator[str | None]:
    """A job that is to leave no files writes its tables in a folder that goes afterwards."""
    given = {key.rstrip("_") for key, value in flags.items() if value is not None}
    named = any(flags.get(key) or flags.get(f"{key}_") for key in _NAMED)
    if write_fits or named or "name" in given or given.isdisjoint({"photometry", "selfcal"}):
        yield None
    else:
        with tempfile.TemporaryDirectory(prefix="skyweft-") as folder:
            yield os.path.join(folder, "job")


def _tables(files: list[str], prefix: str) -> dict[str, Any]:
    """The names among `files` have been made valid UTF-8, so they may not be those on the disk."""
    written = sum(file.endswith("-photometry.csv") for file in files)
    if written == 0:
        return {}
    channels = read_photometry(f"{prefix}-photometry.csv")
    mean = read_photometry(f"{prefix}-MFS-photometry.csv") if written > 1 else channels
    return {"photometry": channels, "light_curves": mean}


def image(
    path: Paths,
    *,
    progress: Progress | None = None,
    keep: str | Collection[str] | None = None,
    write_fits: bool | None = None,
    **flags: object,
) -> Result:
    """Images and cleans one or more MeasurementSets, UVFITS or UVH5 files, as the command does.

    progress: called with (stage, done, total) on one of the library's threads. The stage "job" is
        the whole; a total of 0 is unknown. An exception in it stops the job, and is raised here.
    keep: the kinds of image to return, such as ("image", "psf"). Default: all.
    write_fits: whether to write the images as files too. Default: if `name` is given.
    flags: those of `skyweft -help`, with underscores for dashes: `size=2048`, `scale="3asec"`,
        `weight=("briggs", 0.5)`, `field=[0, 3]`, `multiscale=True`, `continue_=True`,
        `apply_gains=["obs.B", "obs.G"]`, `selfcal=["p:60s", "ap:inf"]`. The catalogues of
        `photometry`, `mask_sources` and `selfcal_model` may be in memory, as in `predict_catalog`.
    """
    kinds = keep if keep is None else {keep} if isinstance(keep, str) else set(keep)
    if write_fits is None:
        write_fits = flags.get("name") is not None
    for form in "cube", "time_cube":
        if flags.get(form) and not write_fits:
            raise ArgumentError(f"{form} is a form of the FITS files: give `name` to write them")
    images: dict[str, Image] = {}
    extras: dict[str, Any] = {}

    def receive(given: JobImage) -> None:
        if kinds is None or text_of(given.kind) in kinds:
            images[text_of(given.name)] = copy_image(given)

    wanted = kinds != set() and not (kinds is None and flags.get("no_images"))
    with (
        _prefix_for_tables(flags, write_fits) as passing,
        catalogue_files(flags, _CATALOGUES) as files,
    ):
        flags = {**flags, **files, "name": passing or flags.get("name")}
        statistics = run_job(
            path,
            flags,
            progress,
            receive if wanted else None,
            write_fits,
            receive_gains=lambda given: extras.update(gains=copy_gains(given)),
        )
        prefix = "wsclean" if flags["name"] is None else word_of(flags["name"])
        extras |= _tables(statistics["files"], prefix)
        statistics["files"] = [] if passing else statistics["files"]
    if missing := (kinds or set()) - {kept.kind for kept in images.values()}:
        warn(f"keep names {sorted(missing)}, but the job made no such image")
    return Result(images, statistics, **extras)
