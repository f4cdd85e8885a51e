"""Screens with known formulae, for the set a.ms of test_aterms.c and test_effects.c.

usage: screens.py observe TERM...   writes the screens, and fills DATA through those terms
       screens.py compare   prints how far MODEL_DATA is from DATA
"""

import sys

import numpy as np
from astropy.io import fits
from casacore.tables import table

PIXEL = np.radians(10 / 3600)
POINTS = [(40, 60, 2.0), (90, 30, 0.5)]
WIDTH, HEIGHT, SIDE = 128, 96, 48
STEP = 3 * PIXEL

ms = table("a.ms", readonly=False, ack=False)
times = np.unique(ms.getcol("TIME"))
frequencies = table("a.ms/SPECTRAL_WINDOW", ack=False).getcol("CHAN_FREQ")
ra, dec = np.degrees(table("a.ms/FIELD", ack=False).getcell("PHASE_DIR", 0)[0])
stations = table("a.ms/ANTENNA", ack=False).nrows()
random = np.random.default_rng(1)
tec_terms = random.uniform(-1, 1, (4, len(times), stations))
gain_terms = random.uniform(-1, 1, (4, 2, stations, 2))


def shape(terms, east, north):
    x, y = east / (WIDTH * PIXEL), north / (WIDTH * PIXEL)
    return terms[0] + terms[1] * x + terms[2] * y + terms[3] * x * y


def tec(time, station, east, north):
    return 0.2 * shape(tec_terms[:, time, station], east, north)


def gain(band, station, feed, east, north):
    part = shape(gain_terms[:, band, station, feed], east, north)
    return 3 + 2 * east / (WIDTH * PIXEL) + (0.5 + 1j) * part


def write(name, pixels, axes):
    hdu = fits.PrimaryHDU(pixels.astype("f4"))
    sky = [("RA---SIN", ra % 360, -np.degrees(STEP)), ("DEC--SIN", dec, np.degrees(STEP))]
    for number, (kind, value, step) in enumerate(sky + axes, 1):
        pixel = SIDE // 2 + 1 if number <= 2 else 1
        for key, item in ("CTYPE", kind), ("CRVAL", value), ("CDELT", step), ("CRPIX", pixel):
            hdu.header[f"{key}{number}"] = item
    hdu.writeto(name, overwrite=True)


def write_screens():
    offsets = (np.arange(SIDE) - SIDE // 2) * STEP
    time, station, north, east = np.ix_(range(len(times)), range(stations), offsets, -offsets)
    for i, steps in enumerate(np.array_split(np.arange(len(times)), 2)):
        axes = [("ANTENNA", 0, 1), ("FREQ", 1e9, 1), ("TIME", times[steps[0]], np.diff(times)[0])]
        write(f"tec{i}.fits", tec(time, station, east, north)[steps, None], axes)
    band, station, feed, north, east = np.ix_([0, 1], range(stations), [0, 1], offsets, -offsets)
    gains = gain(band, station, feed, east, north)
    parts = np.stack([gains.real, gains.imag], axis=3).reshape(2, stations, 4, SIDE, SIDE)
    write("gain.fits", parts, [("MATRIX", 0, 1), ("ANTENNA", 0, 1), ("FREQ", 1.35e9, 1e8)])


def observe(terms):
    frequency = frequencies[ms.getcol("DATA_DESC_ID")][..., None]
    time = np.searchsorted(times, ms.getcol("TIME"))[:, None, None]

    def screen(column, east, north):
        station = ms.getcol(column)[:, None, None]
        phase = np.exp(-8.44797245e9j * tec(time, station, east, north) / frequency)
        gains = gain((frequency > 1.4e9).astype(int), station, np.arange(2), east, north)
        if "beam" in terms:  # gaussian:70
            widths = np.arcsin(np.hypot(east, north)) * 70 * frequency / 299792458 / 1.029
            phase = phase * np.exp2(-2 * widths**2)
        return (phase if "tec" in terms else 1) * (gains if "gain" in terms else np.ones(2))

    data = 0
    for x, y, flux in POINTS:
        east, north = (WIDTH / 2 - x) * PIXEL, (y - HEIGHT / 2) * PIXEL
        path = ms.getcol("UVW") @ [east, north, np.sqrt(1 - east * east - north * north) - 1]
        fringe = np.exp(2j * np.pi * path[:, None, None] * frequency / 299792458)
        first, second = (screen(column, east, north) for column in ("ANTENNA1", "ANTENNA2"))
        data = data + flux * fringe * first * second.conj()
    ms.putcol("DATA", data)


if sys.argv[1] == "compare":
    model, data = (ms.getcol(column).mean(axis=2) for column in ("MODEL_DATA", "DATA"))
    print(np.linalg.norm(model - data) / np.linalg.norm(data))
else:
    write_screens()
    observe(sys.argv[2:])
ms.close()
