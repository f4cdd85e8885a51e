"""The jobs of a working day, and the simulated observations that they read."""

from dataclasses import dataclass

FAULTS = "-weight-spread 0.5 -flagged 0.05"
DSA = f"-layout dsa -dec 16.1deg -band 1311.25MHz 1498.75MHz -beam {FAULTS}"
TILE = f"{DSA} -times 24 -step 12.885 -windows 16 -channels 48 -noise 2 -points 300 -scale 3asec"
MID = f"-layout mid -dec -40deg -channels 16 -band 900MHz 1670MHz -scale 1.5asec {FAULTS}"

# Flags of `skyweft simulate`.
SIMULATIONS = {
    "dsa-tile": f"{TILE} -size 4800",
    "dsa-scan": f"{TILE} -size 4096 -drift",
    "dsa-strip": f"{DSA} -drift -times 36 -step 51.54 -windows 4 -channels 16 -noise 0.2"
    " -points 600 -size 7200 -scale 5asec",
    "mwa-wide": "-layout low -dec -5deg -hour-angle 22deg -times 28 -step 4 -channels 96"
    f" -band 167MHz 197.7MHz -noise 4 -points 300 -size 4096 -scale 22asec {FAULTS}",
    "long-track": f"{MID} -times 480 -step 60 -noise 0.2 -points 300 -size 4096",
    "extended": f"{MID} -times 120 -step 240 -noise 0.1 -points 40 -gaussians 25 -size 2048",
    "catalogue": f"{TILE} -size 4800 -times 3",
    "small": "-times 6 -points 5 -noise 0.1 -size 128",
}


@dataclass(frozen=True)
class Job:
    observation: str
    flags: str
    wsclean_runs_it: bool = True


DEEP = "-niter 100000 -mgain 0.8 -auto-mask 5 -auto-threshold 1 -no-update-model-required"
WIDE_BAND = "-multiscale -join-channels -fit-spectral-pol 2"
DRIFT = f"-field all -grid-with-beam {DEEP}"

JOBS = {
    "tile": Job("dsa-tile", f"-size 4800 4800 -scale 3asec -weight briggs 0.5 {DEEP}"),
    "survey": Job(
        "dsa-tile",
        f"-size 4800 4800 -scale 3asec -weight briggs 0 -channels-out 8 {WIDE_BAND}"
        " -multiscale-scales 0,5,15,45 -niter 10000 -mgain 0.8 -auto-mask 4 -auto-threshold 0.5",
    ),
    "scan": Job("dsa-scan", f"-size 4096 4096 -scale 3asec -weight briggs 0.5 {DRIFT}", False),
    "mosaic": Job(
        "dsa-strip",
        "-size 7200 2400 -scale 5asec -phase-centre 202.78deg 16.1deg -weight briggs 0"
        f" {DRIFT} -nmiter 2",
        False,
    ),
    "idg": Job(
        "mwa-wide", "-size 4096 4096 -scale 22asec -weight natural -gridder idg-only", False
    ),
    "snapshots": Job(
        "long-track", "-size 512 512 -scale 6asec -weight natural -intervals-out 480 -no-dirty"
    ),
    "line": Job(
        "mwa-wide",
        "-size 1024 1024 -scale 60asec -weight briggs 0 -channels-out 96 -niter 200 -mgain 0.8",
    ),
    "deep": Job(
        "extended",
        f"-size 2048 2048 -scale 1.5asec -weight briggs 0 -channels-out 4 {WIDE_BAND} {DEEP}",
    ),
    "track": Job("long-track", f"-size 4096 4096 -scale 1.5asec -weight briggs 0 {DEEP}"),
}

# Almost all of its time is start-up.
SMALL_JOB = Job("small", f"-size 128 128 -scale 10asec -weight briggs 0.5 {DEEP}")
