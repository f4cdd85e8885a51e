"""Self-calibration of a tile: its solve beside CASA's and DP3's, and three rounds beside none.

The peers are not installed with the others, as they take gigabytes. SKYWEFT_CASA is a Python that
has casatasks, and SKYWEFT_DP3 is DP3's command. Both are given the true sky in a model column.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from casacore import tables
from numpy.typing import NDArray
from workday import DEEP, SIMULATIONS

from .observations import OBSERVATIONS, SKYWEFT, Observation, quoted, run
from .results import Measure, Race, Timing

CASA = os.environ.get("SKYWEFT_CASA", "python3")
DP3 = os.environ.get("SKYWEFT_DP3", "DP3")
STEPS = 5  # in a solution interval of 60 s
ERRORS = f"-phase-errors 20deg -amplitude-errors 0.05 -gain-interval {STEPS * 12.885}"
ROUNDS = "p:60s,p:30s,ap:inf"
PAIRS = 5

Gains = NDArray[np.complex128]  # [interval][antenna][feed]

GAINCAL = """
import sys, time
from casatasks import gaincal
start = time.perf_counter()
gaincal(sys.argv[1], sys.argv[2], solint="60s", combine="spw", calmode="p", refant="0")
print(time.perf_counter() - start)
"""


def simulate(observation: Observation, flags: str, path: Path) -> Path:
    if not path.exists():
        run(f"{quoted(SKYWEFT)} simulate {SIMULATIONS[observation.name]} {flags} {quoted(path)}")
    return path


def with_errors(observation: Observation, flags: str, path: Path) -> Path:
    sky = quoted(path.with_suffix(".txt"))
    return simulate(observation, f"{ERRORS} {flags} -save-sky {sky}", path)


def with_model(observation: Observation, flags: str, path: Path) -> Path:
    sky = quoted(with_errors(observation, flags, path).with_suffix(".txt"))
    run(f"{quoted(SKYWEFT)} -predict-sources {sky} -grid-with-beam {quoted(path)}")
    return path


def true_gains(observation: Observation, folder: Path) -> Gains:
    """Against the first antenna: the ratio of two small sets, with and without the errors."""
    small = "-windows 1 -channels 1 -noise 0 -flagged 0 -points 1"
    columns = []
    for name, flags in ("with", f"{small} {ERRORS}"), ("without", small):
        path = simulate(observation, flags, folder / f"{observation.name}-{name}-errors.ms")
        with tables.table(str(path), ack=False) as table:
            rows = table.query("ANTENNA1 == 0 && ANTENNA2 > 0")
            antennas = rows.getcol("ANTENNA2").max()
            columns.append(rows.getcol("DATA").reshape(-1, antennas, 2)[::STEPS])
    others: Gains = np.conj(columns[0] / columns[1])
    return np.concatenate([np.ones_like(others[:, :1]), others], axis=1)


def phase_error(found: Gains, truth: Gains) -> float:
    """The RMS in radians, but for the phase that all antennas share."""
    turns = np.exp(1j * (np.angle(found) - np.angle(truth)))
    return float(np.angle(turns / turns.mean(axis=1, keepdims=True)).std())


def time_casa(path: Path, truth: Gains) -> Timing:
    """By a timer round the task, which leaves out Python's and CASA's start."""
    solutions = path.with_suffix(".G")
    shutil.rmtree(solutions, ignore_errors=True)
    command = [*shlex.split(CASA), "-c", GAINCAL, str(path.resolve()), str(solutions.resolve())]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=True)
    with tables.table(str(solutions), ack=False) as table:
        found = table.getcol("CPARAM").reshape(truth.shape)
    return Timing("CASA", float(done.stdout.split()[-1]), phase_error(found, truth))


def time_dp3(path: Path, threads: int, truth: Gains) -> Timing:
    solutions = path.with_suffix(".h5")
    solutions.unlink(missing_ok=True)
    seconds, gigabytes = run(
        f"env OPENBLAS_NUM_THREADS=1 {DP3} numthreads={threads}"  # it refuses a threaded BLAS
        f" msin={quoted(path)} msout= steps=[gaincal]"
        f" gaincal.caltype=diagonalphase gaincal.usemodelcolumn=true gaincal.solint={STEPS}"
        f" gaincal.nchan=0 gaincal.parmdb={quoted(solutions)}"
    )
    with h5py.File(solutions) as file:
        found = np.exp(1j * file["sol000/phase000/val"][()].reshape(truth.shape))
    return Timing("DP3", seconds, phase_error(found, truth), gigabytes)


def job(observation: Observation, path: Path, threads: int, flags: str) -> tuple[float, float]:
    image = f"{observation.image_flags} -weight briggs {observation.robust} {DEEP}"
    name = quoted(path.with_suffix(""))
    return run(f"{quoted(SKYWEFT)} -j {threads} -name {name} {image} {flags} {quoted(path)}")


def report_of(observation: Observation, path: Path, threads: int, rounds: str) -> Any:
    job(observation, path, threads, f"-selfcal {rounds} -report")
    return json.loads(Path(f"{path.with_suffix('')}-report.json").read_text())


def time_our_solve(
    observation: Observation, path: Path, threads: int, truth: Gains
) -> tuple[Timing, Timing]:
    """The prediction and the fit; and the same with opening, reading and compressing the set."""
    report = report_of(observation, path, threads, "p:60s")
    degrees = np.array([antenna["phase_deg"] for antenna in report["selfcal"]["antennas"]])
    error = phase_error(np.exp(1j * np.radians(degrees.transpose(2, 0, 1))), truth)
    solve = report["selfcal"]["rounds"][1]["solve_seconds"]
    reading = report["seconds"]["open"] + report["seconds"]["read"]
    return Timing("skyweft", solve, error), Timing("skyweft", reading + solve, error)


def measure_solves(observation: Observation, folder: Path, threads: int) -> Iterator[Race]:
    truth = true_gains(observation, folder)
    # DP3 takes only one spectral window and four correlations, so it has a set of its own.
    for suffix, flags in ("errors", ""), ("for-dp3", "-windows 1 -channels 768 -correlations 4"):
        path = with_model(observation, flags, folder / f"{observation.name}-{suffix}.ms")
        os.sync()
        solve, with_reading = time_our_solve(observation, path, threads, truth)
        peer = time_dp3(path, threads, truth) if flags else time_casa(path, truth)
        yield Race(f"{observation.name}, a solve", solve, peer)
        yield Race(f"{observation.name}, reading and a solve", with_reading, peer)


def measure_rounds(observation: Observation, folder: Path, threads: int) -> Iterator[Measure]:
    """The plain job is that of data without gain errors, as they would lengthen its clean."""
    plain = simulate(observation, "", folder / f"{observation.name}.ms")
    path = with_errors(observation, "", folder / f"{observation.name}-errors.ms")
    os.sync()
    costs = [
        (
            job(observation, plain, threads, ""),
            job(observation, path, threads, f"-selfcal {ROUNDS}"),
        )
        for _ in range(PAIRS)
    ]
    case = f"{observation.name}, -selfcal {ROUNDS}"
    yield Measure(f"{observation.name}, plain", statistics.median(a[0] for a, _ in costs), "s")
    yield Measure(case, statistics.median(b[0] for _, b in costs), "s")
    yield Measure(case, statistics.median(b[0] / a[0] for a, b in costs), "plain jobs")
    yield Measure(f"{case}, peak memory", max(b[1] for _, b in costs), "GB")


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    yield from measure_rounds(OBSERVATIONS[0], folder, threads)
    yield from measure_solves(OBSERVATIONS[0], folder, threads)
