"""How true -photometry's fluxes are, and how its cost grows. docs/photometry.md has the figures.

usage: photometry.py SKYWEFT accuracy
       photometry.py SKYWEFT growth [POSITIONSxSNAPSHOTS...]
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from numpy.typing import ArrayLike

SKYWEFT = str(Path(sys.argv[1]).resolve())
ARRAYS = [("small", 16, "uniform"), ("dsa", 2, "briggs 0"), ("dsa", 2, "natural")]
CLEAN = "-niter 100000 -mgain 0.8 -threshold 0.01"


def run(arguments: str) -> tuple[float, float]:
    """Returns the command's CPU seconds, and its peak memory in MB."""
    process = subprocess.Popen([SKYWEFT, *arguments.split()], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"skyweft {arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_catalogue(offsets: ArrayLike, scale: float) -> None:
    """Sources of 1 Jy, at these pixels from the middle of a simulation's image."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ["RA---SIN", "DEC--SIN"], [202.78, 30]
    wcs.wcs.crpix, wcs.wcs.cdelt = [1, 1], [-scale / 3600, scale / 3600]
    rows = (f"{ra:.10f},{dec:.10f},1\n" for ra, dec in wcs.wcs_pix2world(offsets, 0))
    Path("sky.csv").write_text("ra_deg,dec_deg,flux_jy\n" + "".join(rows))


def errors(flags: str) -> list[float]:
    """In per cent: of the measured flux, and of the image's brightest pixel."""
    run(f"{flags} -photometry sky.csv -name p a.uvfits")
    with Path("p-photometry.csv").open(newline="") as file:
        flux = float(next(csv.DictReader(file))["flux_jy"])
    return [100 * abs(value - 1) for value in (flux, fits.getdata("p-image.fits").max())]


def accuracy() -> None:
    print("array, weights, pixels a beam: worst error in %, dirty and cleaned (brightest pixel's)")
    for layout, times, weights in ARRAYS:
        simulate = f"simulate -layout {layout} -times {times} -channels 2 -band 1.39GHz 1.41GHz"
        run(f"{simulate} a.uvfits")
        run(f"-weight {weights} -size 512 512 -scale 2asec -make-psf-only -name p a.uvfits")
        beam = 3600 * fits.getval("p-psf.fits", "BMIN")
        for across in (2.5, 5):
            job, found = f"-weight {weights} -size 256 256 -scale {beam / across}asec", []
            for x, y in (0, 0), (0.5, 0), (0.2, 0.3), (0.5, 0.5):
                write_catalogue([(x - 30, y + 20)], beam / across)
                run(f"{simulate} -sky sky.csv a.uvfits")
                found.append(errors(job) + errors(f"{job} {CLEAN}"))
            worst = np.max(found, axis=0)
            print(layout, weights, across, "{:.2f} ({:.0f}), {:.2f} ({:.0f})".format(*worst))


def growth(cases: list[str]) -> None:
    run("simulate -times 1000 -step 10 -channels 1 -noise 0.1 a.uvfits")
    for case in cases or ["10000x100", "100000x100", "10000x1000"]:
        positions, snapshots = map(int, case.split("x"))
        write_catalogue(np.random.default_rng(1).uniform(-255, 255, (positions, 2)), 10)
        job = f"-j 2 -size 512 512 -scale 10asec -intervals-out {snapshots} -no-images a.uvfits"
        plain, _ = run(job)
        seconds, memory = run(f"{job} -photometry sky.csv -name p")
        cost = 1e6 * (seconds - plain) / (positions * snapshots)
        times = f"{seconds:.1f} CPU s, {plain:.1f} without"
        print(f"{case}: {times}; {cost:.2f} us a row; {memory:.0f} MB")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    if sys.argv[2] == "accuracy":
        accuracy()
    else:
        growth(sys.argv[3:])
