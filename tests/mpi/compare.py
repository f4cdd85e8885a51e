"""Fails unless each folder holds what the first does, within the gridder's tolerance.

usage: compare.py ALONE SHARED...
"""

import csv
import json
import sys
from operator import itemgetter
from pathlib import Path

import numpy as np
from astropy.io import fits
from casacore.tables import table

TOLERANCE = 2e-4  # each of the two may be 1e-4 from the truth
EXACT_CARDS = ["CDELT3", "CRVAL4", "DATE-OBS", "WSCNVIS", "NAXIS3", "NAXIS5"]
CLOSE_CARDS = ["BMAJ", "BMIN", "WSCIMGWG", "WSCVWSUM", "WSCENVIS"]


def assert_close(found, wanted, what, scale=None):
    assert np.array_equal(np.isnan(found), np.isnan(wanted)), f"{what} has other blanks"
    error = np.linalg.norm(np.nan_to_num(found - wanted))
    scale = np.linalg.norm(np.nan_to_num(wanted if scale is None else scale))
    assert error <= TOLERANCE * scale, f"{what} is off by {error / scale:.2g}"


def compare_fits(found, wanted):
    with fits.open(found) as ours, fits.open(wanted) as theirs:
        # A residual's error is that of the image that it is the remainder of.
        whole = fits.getdata(str(wanted).replace("residual", "image"))
        if "residual" in wanted.name and "-pb" not in wanted.name:
            whole = fits.getdata(str(wanted).replace("residual", "dirty"))
        assert_close(ours[0].data, theirs[0].data, found, whole)
        for card in EXACT_CARDS:
            assert ours[0].header.get(card) == theirs[0].header.get(card), f"{found}: {card}"
        # A mean's frequency comes from sums of weights, which ranks add in another order.
        frequencies = [hdus[0].header["CRVAL3"] for hdus in (ours, theirs)]
        slack = 1e-7 if "-MFS-" in wanted.name else 0
        assert np.isclose(*frequencies, rtol=slack, atol=0), f"{found}: CRVAL3 {frequencies}"
        for card in CLOSE_CARDS:
            values = (np.array(hdus[0].header.get(card, 0.0)) for hdus in (ours, theirs))
            assert_close(*values, f"{found}: {card}")
        assert len(ours) == len(theirs), f"{found} lacks its table of beams"
        for column in ("BMAJ", "FREQ", "WEIGHT") if len(theirs) > 1 else ():
            assert_close(ours[1].data[column], theirs[1].data[column], f"{found}: {column}")


def compare_sets(found, wanted):
    with table(str(found), ack=False) as ours, table(str(wanted), ack=False) as theirs:
        assert ours.colnames() == theirs.colnames(), f"{found} has other columns"
        assert np.array_equal(ours.getcol("DATA"), theirs.getcol("DATA"))
        if "MODEL_DATA" in theirs.colnames():
            assert np.any(theirs.getcol("MODEL_DATA"))
            assert_close(ours.getcol("MODEL_DATA"), theirs.getcol("MODEL_DATA"), found)
            assert ours.getcolkeywords("MODEL_DATA") == {}, f"{found} is marked as incomplete"


def compare_reports(found, wanted):
    ours, theirs = (json.loads(path.read_text()) for path in (found, wanted))
    assert ours["samples"] == theirs["samples"], f"{found} has other counts"
    assert sorted(ours["files"]) == sorted(theirs["files"]), f"{found} lists other files"
    for key, facts in ("planes", ("stop", "iterations")), ("cycles", ("iterations",)):
        pick = itemgetter("interval", "channel", "polarization", *facts)
        lists = [sorted(str(pick(item)) for item in report[key]) for report in (ours, theirs)]
        assert lists[0] == lists[1], f"{found} has other {key}"


def compare_tables(found, wanted):
    ours, theirs = (list(csv.DictReader(path.read_text().splitlines())) for path in (found, wanted))
    pick = itemgetter("name", "time_mjd", "polarization", "reason", "interval", "channel")
    if "photometry" in wanted.name:
        assert list(map(pick, ours)) == list(map(pick, theirs)), f"{found} has other rows"
        fluxes = (np.array([float(row["flux_jy"] or "nan") for row in t]) for t in (ours, theirs))
        assert_close(*fluxes, found)


def main():
    alone, *others = map(Path, sys.argv[1:])
    names = sorted(path.name for path in alone.iterdir())
    comparisons = {".fits": compare_fits, ".ms": compare_sets, ".json": compare_reports}
    comparisons[".csv"] = compare_tables
    for folder in others:
        assert sorted(path.name for path in folder.iterdir()) == names, f"{folder}: other files"
        for name in names:
            if compare := comparisons.get(Path(name).suffix):
                compare(folder / name, alone / name)


main()
