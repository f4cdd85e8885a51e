"""What self-calibration found."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._library import JobGains, text_of


@dataclass(frozen=True, eq=False)
class Gains:
    """The product of the rounds that were kept, as in PREFIX-gains.h5.

    A baseline's data are values[time, first] * conj(values[time, second]) times the truth.
    """

    time_mjd: NDArray[np.float64] = field(repr=False)
    """Each time step of the data."""
    antennas: list[str]
    values: NDArray[np.complex64] = field(repr=False)
    """(times, antennas, feeds), with one feed for scalar gains. NaN where a solution failed."""


def copy_gains(given: JobGains) -> Gains:
    shape = (given.time_count, given.antenna_count, 2 * given.feeds)
    return Gains(
        time_mjd=np.asarray(np.ctypeslib.as_array(given.times, shape[:1]) / 86400, np.float64),
        antennas=[text_of(name) for name in given.antennas[: given.antenna_count]],
        values=np.ctypeslib.as_array(given.values, shape).view(np.complex64).copy(),
    )
