"""Prediction from a source list, which may be in memory."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._job import Paths, paths_of, run_job
from ._library import JobModel, StrPath
from ._sources import catalogue_files
from ._worker import Progress

Model = NDArray[np.complex64]


class Prediction(dict[str, Any]):
    """The job's statistics, and the attributes of the DSA-110 pipeline's own result.

    vis_model: with `write_model=False`, the model column that was not written, as (rows, channels,
        correlations); for several sets, a list of those. Otherwise None.
    success, error: always True and None, since a failure is raised.
    """

    vis_model: Model | list[Model] | None = None
    success = True
    error = None

    @property
    def n_sources(self) -> int:
        """The sources that were predicted, after any were skipped."""
        return int(self["sources"]["used"])

    @property
    def n_samples(self) -> int:
        """The rows that were predicted, times their channels."""
        return int(self["samples"]["used"])

    @property
    def n_vis(self) -> int:
        """The selected rows, which is what the pipeline counts."""
        return int(self["samples"]["rows"])

    @property
    def processing_time_s(self) -> float:
        return float(self["seconds"]["total"])


def _place(models: list[Model], given: JobModel) -> None:
    """Where windows differ in shape, the array grows to the largest."""
    model, cell = models[given.input], (given.channels, given.correlations)
    shape = (given.input_rows, *map(max, cell, model.shape[1:]))
    if shape != model.shape:
        models[given.input] = np.zeros(shape, np.complex64)
        models[given.input][tuple(map(slice, model.shape))] = model
    rows = np.ctypeslib.as_array(given.row_numbers, (given.rows,))
    values = np.ctypeslib.as_array(given.values, (given.rows, cell[0], 2 * cell[1]))
    models[given.input][rows, : cell[0], : cell[1]] = values.view(np.complex64)


def _predict(
    path: Paths, flags: Mapping[str, object], progress: Progress | None, write_model: bool
) -> Prediction:
    if write_model:
        return Prediction(run_job(path, flags, progress))
    paths = paths_of(path)
    models: list[Model] = [np.zeros((0, 0, 0), np.complex64) for _ in paths]
    result = Prediction(
        run_job(paths, flags, progress, receive_model=lambda given: _place(models, given))
    )
    result.vis_model = models[0] if len(models) == 1 else models
    return result


def predict_catalog(
    path: Paths,
    sources: StrPath | Mapping[str, Any] | Iterable[Any],
    *,
    min_flux_jy: float | None = None,
    write_model: bool = True,
    progress: Progress | None = None,
    **flags: object,
) -> Prediction:
    """Fills the model column from a source list, as `-predict-sources` does.

    sources: a WSClean or DP3 list, or a catalogue in CSV, ECSV or FITS; or the same in memory, as a
        list of dicts, a dict of columns, a structured array or an astropy Table. The titles are a
        catalogue's, such as ra_deg, dec_deg, flux_jy and spectral_index. None and NaN are empty.
    min_flux_jy: skip the sources that are fainter in the middle of the band. Default: none.
    write_model: if False, the sets are only read, and the result's `vis_model` holds the model.
    progress, flags: as in `image`, such as `model_column="SKY"` or `max_sources=50`.
    """
    if "predict_sources" in flags:
        raise ArgumentError("give the source list as `sources`, not as `predict_sources`")
    if sources is None:
        raise ArgumentError("there are no sources")
    if not isinstance(write_model, int | np.bool_) or write_model not in (0, 1):
        raise ArgumentError(f"write_model must be True or False, not {write_model!r}")
    if min_flux_jy is not None:
        if flags.get("min_flux") is not None:
            raise ArgumentError("give either min_flux_jy or min_flux")
        flags["min_flux"] = min_flux_jy
    with catalogue_files({"sources": sources}, ["sources"]) as files:
        flags["predict_sources"] = files.get("sources", sources)
        return _predict(path, flags, progress, write_model)
