"""Two MPI ranks beside one, each on one core."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .jobs import job_arguments, product
from .observations import OBSERVATIONS, SKYWEFT, quoted
from .problem import relative_error
from .results import Measure

JOBS = {
    "one plane": ("", "dirty"),
    "8 joined channels": ("-channels-out 8 -join-channels", "MFS-dirty"),
    "8 separate channels": ("-channels-out 8", "MFS-dirty"),
}
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
TRIES = 3


def logged_run(ranks: int, flags: str, prefix: Path) -> tuple[float, float]:
    """The job's own seconds, which leave out the launcher's, and the bytes at rank 0."""
    command = f"{MPIRUN} -n {ranks} {quoted(SKYWEFT)} -mpi -j 1 {flags}"
    log = subprocess.check_output(
        f"{command} {job_arguments(OBSERVATIONS[0], prefix)}", shell=True, text=True
    )
    megabytes = re.findall(r"([\d.]+) MB exchanged", log) or ["0"]
    return float(re.findall(r"^Time +([\d.]+) s", log, re.MULTILINE)[0]), 1e6 * float(megabytes[0])


def measure(folder: Path, _threads: int) -> Iterator[Measure]:
    for name, (flags, kind) in JOBS.items():
        prefixes = folder / "ranks-1", folder / "ranks-2"
        one, _ = min(logged_run(1, flags, prefixes[0]) for _ in range(TRIES))
        two, exchanged = min(logged_run(2, flags, prefixes[1]) for _ in range(TRIES))
        change = relative_error(product(prefixes[1], kind), product(prefixes[0], kind))
        for path in folder.glob("ranks-*"):
            path.unlink()
        case = f"{OBSERVATIONS[0].name}, {name}"
        yield Measure(f"{case}, one rank", one, "s")
        yield Measure(f"{case}, two ranks", two, "s")
        yield Measure(f"{case}, exchanged by rank 0", exchanged / 1e9, "GB")
        yield Measure(f"{case}, change in the dirty image", change, "relative")
