"""Tiny MeasurementSets of one point source, written by casacore, and ways to run on them."""

import itertools
import shutil
import subprocess
from pathlib import Path

import numpy as np
from astropy.io import fits
from casacore import tables

C, START, PIXEL = 299792458.0, 57200 * 86400.0, np.radians(20 / 3600)
CENTRE, ROWS, FREQ = np.array([1.0, 0.5]), 24, 1.4e9 + 1e7 * np.arange(4)
UVW = np.random.default_rng(1).normal(size=(ROWS, 3)) * [200, 200, 5]
HANDS = np.array([1.2, 0.1 + 0.05j, 0.1 - 0.05j, 0.8])  # I, Q, U and V are 1, 0.2, 0.1 and 0.05
PATH = UVW @ [-3 * PIXEL, 2 * PIXEL, np.sqrt(1 - 13 * PIXEL**2) - 1]
DATA = np.exp(2j * np.pi * np.outer(PATH, FREQ / C))[..., None] * HANDS
SOURCE = 16 + 2, 16 + 3  # its pixel
MARK, FRAME = "SKYWEFT_INCOMPLETE", "-size 32 32 -scale 20asec -weight natural -name p"
CLEAN = "-niter 1 -gain 1 -mgain 0.9"  # which gives the source exactly
NUMBERS = itertools.count()


def edit(name):
    return tables.table(name, readonly=False, ack=False)


def put(name, rows=0, **columns):
    with edit(name) as table:
        table.addrows(rows)
        for column, values in columns.items():
            table.putcol(column, np.array(values))


def get(name, column="MODEL_DATA"):
    with tables.table(name, ack=False) as table:
        return table.getcol(column)


def label(name, column, **keywords):
    with edit(name) as table:
        for key, value in keywords.items():
            table.putcolkeyword(column, key, value)


def is_marked(name):
    with tables.table(name, ack=False) as table:
        return MARK in table.colkeywordnames("MODEL_DATA")


def add_column(name, column, values=None, kind="complex", manager=None, shape=(4, 4), **spec):
    """In place of any column of that name."""
    with edit(name) as table:
        if column in table.colnames():
            table.removecols(column)
        description = tables.makearrcoldesc(column, 0, len(shape) or 2, shape, valuetype=kind)
        if manager and manager.startswith("Tiled"):
            spec = {"DEFAULTTILESHAPE": np.int32([2, 2] if "Cell" in manager else [4, 4, 8])}
        storage = {"TYPE": manager or "StandardStMan", "NAME": f"Own{column}", "SPEC": spec}
        table.addcols(description, storage)
        for row, cell in enumerate([] if values is None else values):
            table.putcell(column, row, cell)


def add_subtable(name, part, extra=(), rows=1, **columns):
    description = tables.maketabdesc([tables.makearrcoldesc(c, 0.0, ndim=1) for c in extra])
    tables.default_ms_subtable(part, f"{name}/{part}", description).close()
    put(f"{name}/{part}", rows, **columns)
    with edit(name) as table:
        table.putkeyword(part, f"Table: {Path(name).resolve()}/{part}")


def write_first(name):
    tables.default_ms(name).close()
    ones, times = np.ones((ROWS, 4)), START + 10 * (np.arange(ROWS) // 4)
    put(name, ROWS, UVW=UVW, WEIGHT=ones, SIGMA=ones, TIME=times, INTERVAL=[10.0] * ROWS)
    put(name, ANTENNA2=[1] * ROWS, FLAG=np.zeros(DATA.shape, bool))
    add_column(name, "DATA", DATA, manager="TiledColumnStMan")
    put(f"{name}/ANTENNA", 2, DISH_DIAMETER=[12.0, 12.0])
    put(f"{name}/OBSERVATION", 1, TELESCOPE_NAME=["TEST"])
    put(f"{name}/POLARIZATION", 1, CORR_TYPE=[[9, 10, 11, 12]])
    put(f"{name}/DATA_DESCRIPTION", 1)
    put(f"{name}/SPECTRAL_WINDOW", 1, CHAN_FREQ=[FREQ], CHAN_WIDTH=[[1e7] * 4], MEAS_FREQ_REF=[5])
    put(f"{name}/FIELD", 1, PHASE_DIR=[[CENTRE]], DELAY_DIR=[[CENTRE]])
    for flux in 2, 5:
        Path(f"{flux}.txt").write_text(
            f"Format = Name, Type, Ra, Dec, I\na,POINT,1rad,0.5rad,{flux}\n"
        )


def new_set():
    if not Path("first.ms").exists():
        write_first("first.ms")
    return shutil.copytree("first.ms", f"{next(NUMBERS)}.ms")


def start(arguments, before=(), **options):
    words = [*before, "skyweft", *f"-j 2 -backend cpu -quiet {arguments}".split()]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options)


def finish(job, *said, status=0):
    """It must say all these on standard error, or else nothing."""
    text = job.communicate(timeout=120)[1]
    assert job.returncode == status, (job.args, job.returncode, text)
    assert all(words in text for words in said) and bool(said) == bool(text), (job.args, text)


def run(arguments, *said, status=0, **options):
    finish(start(arguments, **options), *said, status=status)


def image(arguments, *said, flux=1.0, **options):
    """Checks the source's flux, and returns the header."""
    run(f"{FRAME} {arguments}", *said, **options)
    pixels, header = fits.getdata("p-dirty.fits", header=True, memmap=False)
    assert abs(pixels[0, 0][SOURCE] / flux - 1) < 1e-3, (arguments, pixels[0, 0][SOURCE])
    return header


def refuse(arguments, *said):
    run(f"{FRAME} {arguments}", *said, status=1)


def holds_model(name, flux):
    return np.allclose(get(name), np.multiply.outer(flux, [1, 0, 0, 1]), atol=1e-3)


def run_cases(names):
    for name, case in list(names.items()):
        if callable(case) and case.__module__ == "__main__" and not name.startswith("_"):
            case()
