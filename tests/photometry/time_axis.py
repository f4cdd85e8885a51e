"""Fails unless astropy finds a cube's planes at the times and frequencies of these files.

usage: time_axis.py CUBE SECONDS PLANE...

SECONDS lie between an interval's DATE-OBS and its middle.
"""

import sys
from datetime import datetime, timedelta

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

with fits.open(sys.argv[1]) as cube:
    wcs, beams = WCS(cube[0].header, fix=False), cube["BEAMS"].data
    places = np.ndindex(cube[0].data.shape[:3])
    for (interval, _, channel), row, name in zip(places, beams, sys.argv[3:], strict=True):
        header = fits.getheader(name)
        middle = datetime.fromisoformat(header["DATE-OBS"]) + timedelta(0, float(sys.argv[2]))
        date = (middle - datetime(1858, 11, 17)) / timedelta(1)
        *_, frequency, _, seconds = wcs.pixel_to_world_values(0, 0, channel, 0, interval)
        assert abs(wcs.wcs.mjdref.sum() + seconds / 86400 - date) < 1e-6, name
        assert abs(row["MJD"] - date) < 1e-6, name
        assert frequency == row["FREQ"] == header["CRVAL3"], name
        assert row["CHAN"] == channel, name
        assert np.isclose(row["BMAJ"], 3600 * header["BMAJ"]), name
