"""Sources in memory, as a file that the library reads."""

import csv
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import ArgumentError, InputError


def _title(name: object, unit: object) -> str:
    return (
        f"{name} ({unit})"
        if unit and not str(name).lower().endswith(f"_{unit}".lower())
        else str(name)
    )


def _unit(sources: Any, name: object) -> object:
    """astropy's FITS records keep their units beside the columns."""
    described: Any = getattr(sources, "columns", None)
    return getattr(described[name] if hasattr(described, "units") else sources[name], "unit", None)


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
        columns[_title(name, str(_unit(sources, name) or ""))] = list(plain)
    return columns


def _cell(value: Any) -> str:
    if value is None or value is np.ma.masked:
        return ""
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return f"[{' '.join(map(_cell, value))}]"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value))
    return " ".join((value.decode() if isinstance(value, bytes) else str(value)).split())


def _write_csv(sources: object, path: Path) -> None:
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


def _write_sources(sources: Any, path: Path) -> int:
    """Returns the number of the line that holds the first source."""
    if not hasattr(sources, "colnames"):
        _write_csv(sources, path)
        return 2
    if len(sources) == 0:
        raise ArgumentError("there are no sources")
    table = sources.copy(copy_data=False)
    # In the first column, a name such as #1 would start a comment.
    table.add_column(np.arange(len(table)), name="row", index=0, rename_duplicate=True)
    table.meta = {
        key: value
        for key, value in sources.meta.items()
        if isinstance(value, str | int | float | np.number) or hasattr(value, "unit")
    }
    table.write(path, format="ascii.ecsv")
    with path.open("rb") as file:
        return 1 + next(number for number, line in enumerate(file, 1) if line[:1] != b"#")


@contextmanager
def catalogue_files(given: Mapping[str, Any], keywords: Iterable[str]) -> Iterator[dict[str, Path]]:
    """A file for each of those keywords whose value is in memory. Errors then name its rows."""
    path_or_none = (str, bytes, os.PathLike, bool, type(None))
    in_memory = [key for key in keywords if not isinstance(given.get(key), path_or_none)]
    if not in_memory:
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="skyweft-") as folder:
        first_lines = {key: _write_sources(given[key], Path(folder, key)) for key in in_memory}

        def name_row(match: re.Match[str]) -> str:
            row = int(match[2]) - first_lines[match[1]]
            return f"{match[1]}[{row}]" if row >= 0 else match[1]

        try:
            yield {key: Path(folder, key) for key in in_memory}
        except InputError as error:
            message = str(error).replace(f"{folder}/", "")
            lines = rf"({'|'.join(in_memory)}), line (\d+)"
            raise InputError(re.sub(lines, name_row, message)) from None
