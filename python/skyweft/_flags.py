"""Keywords as the command's flags. The library says what each flag takes."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._library import chars_of, library


def _values_of(flag: str) -> list[str] | None:
    values = library.skw_job_flag_values(chars_of(flag))
    return None if values is None else str(values.decode()).split()


def word_of(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _items(value: Any) -> list[Any] | None:
    is_sequence = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
    return list(value) if is_sequence else None


def _switch(keyword: str, flag: str, value: object) -> list[str]:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise ArgumentError(f"{keyword} must be True or False, not {value!r}")
    opposite = flag.removeprefix("no-") if flag.startswith("no-") else f"no-{flag}"
    if value:
        return [f"-{flag}"]
    return [f"-{opposite}"] if _values_of(opposite) == [] else []


def _values(keyword: str, wanted: list[str], value: object) -> list[str]:
    items = _items(value)
    if isinstance(value, bool | np.bool_):
        words = []
    elif items is not None:
        words = [word_of(item) for item in items]
        words = [",".join(words)] if words and len(wanted) == 1 else words
    elif isinstance(value, str) and len(wanted) > 1:
        words = value.split()
    else:
        words = [word_of(value)] * (2 if wanted == ["WIDTH", "HEIGHT"] else 1)
    obligatory = sum(not word.startswith("[") for word in wanted)
    if not obligatory <= len(words) <= len(wanted):
        raise ArgumentError(f"{keyword} takes {' '.join(wanted)}, not {value!r}")
    return words


def arguments_of(keywords: Mapping[str, object]) -> list[str]:
    arguments = []
    for keyword, value in keywords.items():
        flag = keyword.rstrip("_").replace("_", "-")
        wanted = _values_of(flag)
        if wanted is None:
            return [f"-{flag or keyword}"]  # the library refuses it, and says why or what was meant
        if value is None:
            continue
        if wanted:
            arguments += [f"-{flag}", *_values(keyword, wanted, value)]
        else:
            arguments += _switch(keyword, flag, value)
    return arguments
