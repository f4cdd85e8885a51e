"""skw_job: the whole job, from files."""

import ctypes as c
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from ._errors import ArgumentError
from ._flags import arguments_of
from ._images import Image, Result, copy_image
from ._library import (
    ImageCallback,
    JobImage,
    JobModel,
    JobOptions,
    ModelCallback,
    NoticeCallback,
    ProgressCallback,
    StrPath,
    chars_of,
    library,
    sized,
    text_of,
)
from ._worker import Worker, warn

Paths = StrPath | Iterable[StrPath]
Progress = Callable[[str, float, float], object]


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
    if progress is not None:
        options.progress = ProgressCallback(
            lambda _user, stage, *done: worker.shield(lambda: progress(text_of(stage), *done))
        )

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
        return dict(json.loads(text_of(library.skw_job_results(job.handle).contents.json)))
    finally:
        worker.close()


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
        `weight=("briggs", 0.5)`, `field=[0, 3]`, `multiscale=True`, `continue_=True`.
    """
    kinds = keep if keep is None else {keep} if isinstance(keep, str) else set(keep)
    if write_fits is None:
        write_fits = flags.get("name") is not None
    if flags.get("cube") and not write_fits:
        raise ArgumentError("cube is a form of the FITS files: give `name` to write them")
    images: dict[str, Image] = {}

    def receive(given: JobImage) -> None:
        if kinds is None or text_of(given.kind) in kinds:
            images[text_of(given.name)] = copy_image(given)

    statistics = run_job(path, flags, progress, None if kinds == set() else receive, write_fits)
    if missing := (kinds or set()) - {kept.kind for kept in images.values()}:
        warn(f"keep names {sorted(missing)}, but the job made no such image")
    return Result(images, statistics)
