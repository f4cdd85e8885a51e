"""The CSV files of `-photometry`, as structured arrays."""

import csv
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._library import CHANNEL_MFS, StrPath

Table = NDArray[np.void]


def _column(title: str, cells: list[str]) -> NDArray[Any]:
    if title == "name":  # an apostrophe guards a name that a spreadsheet would take for a formula
        return np.array([cell.removeprefix("'") for cell in cells], str)
    if title in ("polarization", "reason"):
        return np.array(cells, str)
    if title in ("interval", "channel"):
        return np.array([CHANNEL_MFS if cell == "MFS" else int(cell) for cell in cells], np.int32)
    return np.array([float(cell or "nan") for cell in cells])


def read_photometry(path: StrPath) -> Table:
    """Reads PREFIX-photometry.csv, with a field for each column.

    An empty number is NaN, and the channel of the band's mean is -1. `astropy.table.Table` and
    `pandas.DataFrame` take the result as it is.
    """
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            titles, *rows = (row for row in csv.reader(file) if any(row))
        if not {"name", "time_mjd", "flux_jy"} <= set(titles):
            raise ValueError("its first line lacks the titles name,time_mjd,flux_jy")
        if any(len(row) != len(titles) for row in rows):
            raise ValueError(f"not every row has {len(titles)} cells")
        columns = [_column(title, [row[k] for row in rows]) for k, title in enumerate(titles)]
        fields = [(title, column.dtype) for title, column in zip(titles, columns, strict=True)]
        return np.asarray(np.rec.fromarrays(columns, np.dtype(fields)))
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path} as photometry: {error}") from None
