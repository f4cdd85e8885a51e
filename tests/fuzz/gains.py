"""Damage gain tables at random, and apply them: gains.py SKYWEFT CPU_SECONDS [SEED]

Their bytes are parsed by casacore and HDF5, so the damage is to what those hand on: values, shapes,
types, axes and names. The command must make a finite image, or refuse with the cause.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from astropy.io import fits

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "formats"))
import samples
from gain_tables import Band, CasaTable, H5parmTable
from ms_sets import edit

NUMBERS = [0, -1, 1, 3, 1e-40, 1e-20, 1e20, 3e38, 1e300, -1e300, 2**31 - 1, np.nan, np.inf]
TEXTS = ["", "dish0", "XY", "RR", "amplitude", "phase", "tec", "K Jones", "B Jones", "é" * 300]
AXES = ["time", "freq", "ant", "pol", "dir"]


def damaged(array):
    array, way = np.array(array), random.randrange(6)
    if way == 0 and array.ndim:
        axis = random.randrange(array.ndim)
        count = random.choice([0, 1, 2, 3, 4, 40]) if array.shape[axis] else 0
        return np.take(array, np.arange(count), axis, mode="wrap")
    if way == 1:
        return array.T if random.random() < 0.5 else array[None]
    if array.dtype.kind in "SUO":
        array = array.astype(object)
        values = [text.encode() for text in TEXTS]
    else:
        values = [*NUMBERS, *array.ravel()[:2]]
    chosen = np.random.default_rng(random.getrandbits(32)).random(array.shape) < random.random()
    with np.errstate(all="ignore"):
        spoilt = np.where(chosen, random.choice(values), array)
        return spoilt.astype("S" if array.dtype == object else array.dtype)


def make_h5parm(name):
    for number in range(random.randint(1, 2)):
        kind = random.choice(["amplitude", "phase", "clock", "tec", "scalarphase"])
        axes = random.sample(AXES, random.randint(3, 5))
        H5parmTable(name, f"sol000/{kind}00{number}", kind, ",".join(dict.fromkeys([*axes, "ant"])))
    with h5py.File(name, "a") as file:
        for _ in range(random.randint(1, 3)):
            table = random.choice(list(file["sol000"].values()))
            part, way = random.choice(list(table)), random.randrange(10)
            if table[part].size > 10**5:
                continue
            array, attributes = table[part][()], dict(table[part].attrs)
            if way == 0:
                table.attrs["TITLE"] = random.choice([*TEXTS, 7, [1.0, 2.0]])
            elif way == 1 and "val" in table:
                table["val"].attrs["AXES"] = ",".join(random.choices(AXES, k=random.randrange(7)))
            else:
                del table[part]
                if way == 2:
                    shape = [random.choice([1, 1000, 2**20]) for _ in array.shape[:3]]
                    table.create_dataset(part, shape or [1], array.dtype, chunks=True)
                elif way == 3:
                    table[part] = np.zeros(array.shape, random.choice(["i1", "S3", "c8", "f8,i4"]))
                elif way > 4:
                    table[part] = damaged(array)
                if part in table:
                    table[part].attrs.update(attributes)


def make_casa_table(name):
    kind = random.choice("KBGT")
    lists = [[100.5, 102.5, 104.5], [124, 122]] if kind == "B" else [[103], [122]]
    CasaTable(name, kind, [Band(each, 7, [0.5, 2.0], 0.1) for each in lists])
    for _ in range(random.randint(1, 3)):
        with edit(name + random.choice(["", "", "/SPECTRAL_WINDOW", "/ANTENNA"])) as table:
            column, way = random.choice(table.colnames()), random.randrange(12)
            if way == 0 and table.ncols() > 1:
                table.removecols(column)
            elif way == 1:
                table.removerows(range(random.randint(0, table.nrows())))
            elif way == 2:
                table.addrows(2)
            elif way == 3:
                table.putkeyword(random.choice(["VisCal", "ANTENNA"]), random.choice([*TEXTS, 7]))
            else:
                for row in random.sample(range(table.nrows()), random.randint(0, table.nrows())):
                    cell = damaged(table.getcell(column, row))
                    table.putcell(column, row, cell if cell.ndim else cell.item())


def apply(name):
    """Returns whether it was accepted."""
    flags = f"-apply-gains {name}"
    if name.endswith(".h5") and random.random() < 0.25:
        with h5py.File(name) as file:
            flags = f"-facet-regions f.reg -apply-facet-solutions {name} {','.join(file['sol000'])}"
    words = f"-j 1 -backend cpu -quiet -size 32 32 -scale 0.1 -name p {flags} a.ms".split()
    # Without this, gcc 12's leak check now and then crashes on a plugin's thread-local storage.
    environment = os.environ | {"ASAN_OPTIONS": "intercept_tls_get_addr=0"}
    done = subprocess.run([SKYWEFT, *words], capture_output=True, timeout=60, env=environment)
    said = done.stderr.decode(errors="replace")
    assert "Sanitizer" not in said and "runtime error" not in said, said
    if done.returncode == 0:
        assert np.isfinite(fits.getdata("p-image.fits", memmap=False)).all(), said
    else:
        assert done.returncode in (1, 2) and "error: " in said, (done.returncode, said)
    return done.returncode == 0


def used():
    return os.times().children_user + os.times().children_system


if __name__ == "__main__":
    SKYWEFT, seed = os.path.abspath(shutil.which(sys.argv[1])), int([*sys.argv, 1][3])
    counts = {"accepted": 0, "refused": 0, "FAILED": 0}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        windows = [(samples.band(100, 7), samples.FULL), (samples.band(124, 5, -1), (5, 8))]
        samples.write_ms("a.ms", windows, "time").close()
        Path("f.reg").write_text("image\npolygon(0,0,99,0,99,99,0,99)\n")
        while used() < float(sys.argv[2]):
            random.seed(seed := seed + 1)
            name = f"{seed}.{random.choice(['h5', 'cal'])}"
            try:
                (make_h5parm if name.endswith(".h5") else make_casa_table)(name)
            except (RuntimeError, ValueError, TypeError, IndexError, OverflowError):
                continue  # the library itself would not write that
            try:
                counts["accepted" if apply(name) else "refused"] += 1
            except (AssertionError, subprocess.TimeoutExpired) as error:
                counts["FAILED"] += 1
                print(f"with the seed {seed - 1}: {str(error)[:600]}", flush=True)
    print("gains:", ", ".join(f"{count} {word}" for word, count in counts.items()))
    sys.exit(counts["FAILED"] > 0)
