"""What -apply-gains adds to a job, with a delay, a bandpass and a gain table of CASA's kind."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from casacore import tables
from workday import DEEP

from .observations import OBSERVATIONS, SKYWEFT, quoted, run, seconds_by_span, simulated
from .results import Measure

PAIRS = 9


def write_table(path: Path, data: Path, kind: str, times: Any) -> None:
    """The gains are so near to 1 that the clean does the same work with them as without."""
    shutil.rmtree(path, ignore_errors=True)
    with tables.table(f"{data}/ANTENNA", ack=False) as table:
        antennas = table.nrows()
    with tables.table(f"{data}/SPECTRAL_WINDOW", ack=False) as table:
        centres, widths = table.getcol("CHAN_FREQ"), table.getcol("CHAN_WIDTH")
    if kind != "B":
        centres, widths = centres.mean(1, keepdims=True), widths.sum(1, keepdims=True)
    time, window, antenna = np.indices((len(times), len(centres), antennas)).reshape(3, -1)
    errors = 1e-4 * np.random.default_rng(1).normal(size=(len(time), centres.shape[1], 2))
    name, values = ("FPARAM", errors) if kind == "K" else ("CPARAM", np.exp((1 + 1j) * errors))
    scalars = {"TIME": times[time], "SPECTRAL_WINDOW_ID": window, "ANTENNA1": antenna}
    columns = [tables.makescacoldesc(key, cells[0].item()) for key, cells in scalars.items()]
    columns.append(tables.makearrcoldesc(name, 0, valuetype="float" if kind == "K" else "complex"))
    columns.append(tables.makearrcoldesc("FLAG", False))
    with tables.table(str(path), tables.maketabdesc(columns), nrow=len(time), ack=False) as table:
        for key, cells in (scalars | {name: values, "FLAG": np.isnan(errors)}).items():
            table.putcol(key, cells)
        table.putkeywords({"VisCal": f"{kind} Jones", "CASA_Version": "6"})
        for part in "ANTENNA", "SPECTRAL_WINDOW":
            shutil.copytree(data / part, path / part)
            table.putkeyword(part, f"Table: {path.resolve() / part}")
    with tables.table(f"{path}/SPECTRAL_WINDOW", readonly=False, ack=False) as table:
        table.putcol("CHAN_FREQ", centres)
        table.putcol("CHAN_WIDTH", widths)


def measure(folder: Path, threads: int) -> Iterator[Measure]:
    observation = OBSERVATIONS[0]
    data = simulated(observation.name, folder)
    with tables.table(str(data), ack=False) as table:
        times = np.unique(table.getcol("TIME"))
    solved = {"K": times[:1], "B": times[:1], "G": times[::4] + 1}
    for kind, own in solved.items():
        write_table(folder / f"gains.{kind}", data, kind, own)
    applying = "-apply-gains " + quoted(",".join(f"{folder}/gains.{kind}" for kind in solved))
    trace = folder / "gains.json"
    job = (
        f"{quoted(SKYWEFT)} -j {threads} -name {quoted(folder / 'gains')} -trace {quoted(trace)} "
        f"{observation.image_flags} -weight briggs {observation.robust} {DEEP} "
        "-no-update-model-required"
    )
    seconds = np.array(
        [[run(f"{job} {more} {quoted(data)}")[0] for more in ("", applying)] for _ in range(PAIRS)]
    )
    plain, corrected = seconds.T
    case = f"{observation.name} with K, B and G tables"
    yield Measure(f"{observation.name} without gains", float(np.median(plain)), "s")
    yield Measure(f"{case}, added", 100 * (float(np.median(corrected / plain)) - 1), "%")
    yield Measure(f"{case}, interpolating", seconds_by_span(trace)["interpolate gains"], "s")
