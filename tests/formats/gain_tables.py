"""Calibration tables, written by casacore and h5py, and what each should do to the data."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from casacore import tables
from ms_sets import edit, get
from samples import START

RANDOM = np.random.default_rng(5)
NAMES = "dish3", "spare", "dish1", "dish0", "dish4", "dish2"  # in another order than the data's
FEEDS = {5: (0, 0), 6: (0, 1), 7: (1, 0), 8: (1, 1), 9: (0, 0), 10: (0, 1), 11: (1, 0), 12: (1, 1)}


def write_table(name, columns):
    def describe(column, cells):
        kind = {"c": "complex", "b": "boolean", "i": "int", "U": "string", "f": "double"}[
            np.asarray(cells[0]).dtype.kind
        ]
        if not np.ndim(cells[0]):
            return tables.makescacoldesc(column, cells[0], valuetype=kind)
        return tables.makearrcoldesc(column, 0, valuetype="float" if column == "FPARAM" else kind)

    description = tables.maketabdesc([describe(*item) for item in columns.items()])
    with tables.table(name, description, nrow=len(next(iter(columns.values()))), ack=False) as new:
        for column, cells in columns.items():
            for row, cell in enumerate(cells):
                new.putcell(column, row, cell)


@dataclass
class Band:
    """Random solutions, [time][antenna][channel][feed], with NaN for a flag."""

    frequencies: list
    width: float
    times: list
    flagged: float = 0
    reference: float = 0
    values: np.ndarray = field(init=False)

    def fill(self, kind):
        shape = len(self.times), len(NAMES), len(self.frequencies), 1 if kind == "T" else 2
        self.values = RANDOM.uniform(0.5, 2, shape) * np.exp(2j * np.pi * RANDOM.random(shape))
        self.values = 40 * self.values.real if kind == "K" else self.values
        self.values[RANDOM.random(shape) < self.flagged] = np.nan


class CasaTable:
    def __init__(self, name, kind, bands, serving=None, version="6.7.0-31"):
        """`serving` gives the band of a frequency in MHz; by default it is the nearest."""
        self.kind, self.bands, self.version, self.nearest = kind, bands, version, False
        self.serving = serving or (
            lambda mhz: np.argmin([np.abs(np.subtract(b.frequencies, mhz)).min() for b in bands])
        )
        rows = []
        for number, band in enumerate(bands):
            band.fill(kind)
            for (t, a), _ in np.ndenumerate(band.values[..., 0, 0]):
                rows.append((START + band.times[t], number, a, band.values[t, a]))
        times, numbers, antennas, cells = zip(
            *(rows[i] for i in RANDOM.permutation(len(rows))), strict=True
        )
        values = {"FPARAM" if kind == "K" else "CPARAM": [np.nan_to_num(c, nan=7) for c in cells]}
        columns = {"TIME": times, "SPECTRAL_WINDOW_ID": numbers, "ANTENNA1": antennas}
        write_table(name, columns | values | {"FLAG": [np.isnan(c) for c in cells]})
        windows = {
            "CHAN_FREQ": [1e6 * np.array(b.frequencies) for b in bands],
            "CHAN_WIDTH": [np.full(len(b.frequencies), 1e6 * b.width) for b in bands],
            "REF_FREQUENCY": [1e6 * (b.reference or b.frequencies[0] - 1) for b in bands],
        }
        with edit(name) as table:
            table.putinfo({"type": "Calibration", "subType": f"{kind} Jones", "readme": ""})
            table.putkeyword("VisCal", f"{kind} Jones")
            if version:
                table.putkeyword("CASA_Version", version)
            for part, contents in ("SPECTRAL_WINDOW", windows), ("ANTENNA", {"NAME": NAMES}):
                write_table(f"{name}/{part}", contents)
                table.putkeyword(part, f"Table: {Path(name).resolve()}/{part}")

    def gain(self, antenna, feed, time, mhz):
        """The gain, and the factor for the weights."""
        band = self.bands[self.serving(mhz)]
        series = band.values[:, antenna, :, feed % band.values.shape[-1]]
        place = np.interp(time, band.times, range(len(band.times)))
        place = np.rint(place) if self.nearest else place
        first, second, part = series[int(place)], series[int(np.ceil(place))], place % 1
        if self.kind == "K":
            pivot = band.frequencies[0] - (0 if self.version else 1)
            return np.exp(2e-3j * np.pi * (first + part * (second - first))[0] * (mhz - pivot)), 1
        amplitude = (1 - part) * abs(first) + part * abs(second)
        phase = np.angle(first) + part * np.angle(second * first.conj())
        good = [c for c in np.argsort(band.frequencies) if np.isfinite(amplitude[c])]
        if not good:
            return np.nan, 0
        known = np.array(band.frequencies)[good]
        turn = np.exp(1j * np.interp(mhz, known, np.unwrap(phase[good])))
        return np.interp(mhz, known, amplitude[good]) * turn, np.mean(amplitude[good] ** 2)


class H5parmTable:
    def __init__(self, name, path, kind, axes, **scales):
        self.kind, self.axes = kind.removeprefix("scalar"), axes.split(",")
        usual = {"time": [0.2, 0.6, 2.9], "freq": [100, 103.5, 121], "pol": ["XX", "YY"]}
        self.scales = usual | {"ant": NAMES, "dir": ["[centre]"]} | scales
        shape = [len(self.scales[axis]) for axis in self.axes]
        size = {"phase": 20, "clock": 3e-8, "tec": 0.05}.get(self.kind, 1)
        values, weights = size * RANDOM.uniform(0.5, 2, shape), RANDOM.random(shape) > 0.05
        self.values = np.where(weights, values, np.nan)
        with h5py.File(name, "a") as file:
            group = file.create_group(path)
            group.attrs["TITLE"] = np.bytes_(kind) if "scalar" not in kind else kind
            group["val"], group["weight"] = values, weights.astype("f2")
            group["val"].attrs["AXES"] = np.bytes_(axes)
            for axis in self.axes:
                scale = np.array(self.scales[axis])
                numbers = {"time": lambda t: START + t, "freq": lambda f: 1e6 * f}
                group[axis] = numbers.get(axis, lambda text: text.astype("S"))(scale)

    def gain(self, antenna, feed, time, mhz):
        index = {
            "time": np.abs(np.subtract(self.scales["time"], time)).argmin(),
            "freq": np.abs(np.subtract(self.scales["freq"], mhz)).argmin(),
            "ant": antenna,
            "pol": self.scales["pol"].index(("XX", "YY")[feed]),
        }
        value = self.values[tuple(index.get(axis, 0) for axis in self.axes)]
        if self.kind == "amplitude":
            return value, value**2
        radians = {"phase": 1, "clock": 2e6 * np.pi * mhz, "tec": -8.44797245e3 / mhz}
        return np.exp(1j * value * radians[self.kind]), 1


def cells(name, column):
    with tables.table(name, ack=False) as table:
        return [table.getcell(column, row) for row in range(table.nrows())]


def factors(name, applied):
    """For each row, what divides its cell, and what multiplies its weights."""
    frequencies = cells(f"{name}/SPECTRAL_WINDOW", "CHAN_FREQ")
    correlations = cells(f"{name}/POLARIZATION", "CORR_TYPE")
    known = {}

    def spectrum(station, feed, time, window):
        key = NAMES.index(f"dish{station}"), feed, time - START
        if (key, window) not in known:
            terms = [[table.gain(*key, f / 1e6) for table in applied] for f in frequencies[window]]
            known[key, window] = np.prod(np.array(terms, complex), axis=1)
        return known[key, window]

    keys = (get(name, column) for column in ("ANTENNA1", "ANTENNA2", "TIME", "DATA_DESC_ID"))
    for a, b, time, window in zip(*keys, strict=True):
        pairs = [FEEDS[correlation] for correlation in correlations[window]]
        both = [
            spectrum(a, p, time, window) * spectrum(b, q, time, window).conj() for p, q in pairs
        ]
        gain, power = np.transpose(both)
        yield gain, np.nan_to_num(power.real)


def write_applied(name, applied, copy, scales_weights=True):
    """A copy whose DATA, weights and flags are as applycal would leave them."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(name, copy)
    rows = list(factors(name, applied))
    with edit(copy) as table, np.errstate(invalid="ignore"):
        for row, (gain, power) in enumerate(rows):
            table.putcell("DATA", row, table.getcell("DATA", row) / gain)
            if scales_weights:
                table.putcell("WEIGHT_SPECTRUM", row, table.getcell("WEIGHT_SPECTRUM", row) * power)
    return copy
