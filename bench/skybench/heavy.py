"""Wide-band cleans, a drift scan, a mosaic and IDG. The peer is WSClean, or $SKYWEFT_PEER.

These images have no simple direct sum, so errors are against skyweft's own at a tolerance of 1e-6.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from workday import JOBS, Job

from .jobs import product
from .observations import PEER, SKYWEFT, WSCLEAN, prepare, quoted, run, simulated
from .problem import Floats, relative_error
from .results import Measure, Race, Timing


def run_job(program: str, job: Job, folder: Path, more: str = "") -> tuple[float, float, Floats]:
    """Returns the seconds, the gigabytes and the dirty image."""
    path, prefix = simulated(job.observation, folder), folder / "heavy"
    prepare(path)
    cost = run(f"{program} -name {quoted(prefix)} {job.flags} {more} {quoted(path)}")
    dirty = product(prefix, "MFS-dirty" if "-channels-out" in job.flags else "dirty")
    for written in folder.glob("heavy-*.fits"):
        written.unlink()
    return *cost, np.nan_to_num(dirty)


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    ours = f"{quoted(SKYWEFT)} -j {threads}"
    for name in "deep", "survey", "scan", "mosaic", "idg":
        job = JOBS[name]
        truth = run_job(ours, job, folder, "-niter 0 -gridder wgridder -wgridder-accuracy 1e-6")[2]
        seconds, gigabytes, dirty = run_job(ours, job, folder)
        timing = Timing("skyweft", seconds, relative_error(dirty, truth), gigabytes)
        if PEER == WSCLEAN and not job.wsclean_runs_it:
            yield Measure(name, seconds, f"s, {gigabytes:.2f} GB, error {timing.error:.1e}")
            continue
        seconds, gigabytes, dirty = run_job(f"{PEER} -j {threads}", job, folder)
        error = relative_error(dirty, truth)
        yield Race(name, timing, Timing(PEER.split()[0], seconds, error, gigabytes))
