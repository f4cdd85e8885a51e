"""Prediction from a source list, which may be in memory."""

import csv
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import ArgumentError, InputError
from ._job import Paths, Progress, run_job
from ._library import StrPath


def _title(name: object, column: object) -> str:
    unit = str(getattr(column, "unit", None) or "")
    return str(name) if str(name).lower().endswith(unit.lower()) else f"{name} ({unit})"


def _columns(sources: Any) -> dict[str, list[Any]]:
    names = getattr(getattr(sources, "dtype", None), "names", None)
    if names is None and not hasattr(sources, "keys"):
        rows = list(sources)
        if not all(isinstance(row, Mapping) for row in rows):
            raise ArgumentError("sources must be a path, a table of columns, or a list of dicts")
        titles = dict.fromkeys(title for row in rows for title in row)
        return {str(title): [row.get(title) for row in rows] for title in titles}
    columns = {}
    for name in names or sources.keys():
        column = sources[name]
        if isinstance(column, str) or not np.iterable(column):
            raise ArgumentError(f"the sources' column {name!r} must have a value for each source")
        plain = getattr(column, "value", column) if hasattr(column, "unit") else column
        columns[_title(name, column)] = list(plain)
    return columns


def _cell(value: Any) -> str:
    if value is None or value is np.ma.masked:
        return ""
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return f"[{' '.join(map(_cell, value))}]"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value))
    return " ".join((value.decode() if isinstance(value, bytes) else str(value)).split())


def _write_catalogue(sources: object, path: Path) -> None:
    columns = _columns(sources)
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise ArgumentError(f"the sources' columns differ in length: {sorted(lengths)}")
    if not any(lengths):
        raise ArgumentError("there are no sources")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))


def predict_catalog(
    path: Paths,
    sources: StrPath | Mapping[str, Any] | Iterable[Any],
    *,
    progress: Progress | None = None,
    **flags: object,
) -> dict[str, Any]:
    """Fills the model column from a source list, as `-predict-sources` does. Returns statistics.

    sources: a WSClean or DP3 list or a CSV catalogue; or the same in memory, as a list of dicts, a
        dict of columns, a structured array or an astropy Table. The titles are a catalogue's, such
        as ra_deg, dec_deg, flux_jy and spectral_index. None and NaN are empty cells.
    progress, flags: as in `image`, such as `model_column="SKY"` or `min_flux="5mJy"`.
    """
    if "predict_sources" in flags:
        raise ArgumentError("give the source list as `sources`, not as `predict_sources`")
    if isinstance(sources, str | os.PathLike):
        return run_job(path, {**flags, "predict_sources": sources}, progress)
    with tempfile.TemporaryDirectory(prefix="skyweft-") as folder:
        catalogue = Path(folder, "sources")
        _write_catalogue(sources, catalogue)
        try:
            return predict_catalog(path, catalogue, progress=progress, **flags)
        except InputError as error:
            message = re.sub(
                r"sources, line (\d+)", _name_row, str(error).replace(f"{folder}/", "")
            )
            raise InputError(message) from None


def _name_row(match: re.Match[str]) -> str:
    row = int(match[1]) - 2
    return f"sources[{row}]" if row >= 0 else "sources"
