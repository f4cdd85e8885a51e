#!/usr/bin/env bash
# usage: tests/python/wheel.sh WHEEL, in a system that need have only Python, with its venv module.
# Images a MeasurementSet in one process with the PyPI builds of casacore, HDF5 and astropy.
set -euo pipefail
unset SKYWEFT_PREFIX PYTHONPATH LD_LIBRARY_PATH
wheel=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv venv
venv/bin/pip install --quiet --only-binary :all: "$wheel" python-casacore h5py astropy
venv/bin/skyweft simulate -points 5 -noise 0.1 -phase-errors 20 -save-sky sky.txt field.ms >/dev/null

for first in skyweft casacore.tables; do
  venv/bin/python - "$first" <<'END'
import importlib
import sys

importlib.import_module(sys.argv[1])
if sys.argv[1] == "skyweft":  # which loads its own casacore only when it reads a set
    sys.modules["skyweft"].image("field.ms", size=32, scale="10asec")

import h5py
import numpy
import skyweft
from astropy.io import fits
from casacore import tables

with tables.table("field.ms", ack=False) as table:
    data = table.getcol("DATA")
result = skyweft.image(
    "field.ms", size=256, scale="10asec", niter=2000, mgain=0.8, name="p",
    selfcal=["p:int"], selfcal_model="sky.txt",
)
plane = result.statistics["main_plane"]
assert plane["peak_jy"] > 100 * plane["noise_jy"]
assert numpy.array_equal(fits.getdata("p-image.fits")[0, 0], result.main().data)
with h5py.File("p-gains.h5") as file:
    assert numpy.nanstd(file["sol000/phase000/val"]) > 0.2
with tables.table("field.ms", ack=False) as table:
    assert abs(abs(table.getcol("MODEL_DATA")).mean() / abs(data).mean() - 1) < 0.1
print(sys.argv[1], "first: peak", plane["peak_jy"], "Jy")
END
done
