"""A small array, its sets, and what a sky gives it through any Jones matrices."""

import shutil

import erfa
import numpy as np
from astropy.io import fits
from casacore import tables
from ms_sets import C, add_column, put, run

SIZE, PIXEL, RA, DEC = 64, np.radians(0.05), 1.0, 0.9
STATIONS, FREQ = 10, 130e6 + 3e6 * np.arange(6)
TIMES = 57200 * 86400.0 + 30000 + 600 * np.arange(8)
FRAME = f"-size {SIZE} {SIZE} -scale 0.05 -weight natural -name p"
CLEAN = "-niter 3000 -mgain 0.8 -no-update-model-required"
STOKES = np.array([[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, 1j], [-1j, 0]]])
RANDOM = np.random.default_rng(16)

# Rows of AXES are where l, m and n point; those of GROUND are east, north and up.
AXES, GROUND = (
    erfa.rx(np.pi / 2 - b, erfa.rz(np.pi / 2 + a, np.eye(3))) for a, b in ((RA, DEC), (0.12, 0.92))
)
PLACES = erfa.gd2gc(1, 0.12, 0.92, 0) + RANDOM.normal(size=(STATIONS, 3)) * [130, 130, 2] @ GROUND
TO_EARTH = erfa.c2t06a(erfa.DJM0, (TIMES + 68) / 86400, erfa.DJM0, TIMES / 86400, 0, 0)
FIRST, SECOND = np.triu_indices(STATIONS, 1)
UVW = (PLACES[SECOND] - PLACES[FIRST]) @ TO_EARTH @ AXES.T
WAVES = UVW[:, :, None] * FREQ[:, None] / C  # [time][baseline][channel][3]
WEIGHTS = RANDOM.uniform(0.5, 1.5, WAVES.shape[:3]) * (1 + FIRST[:, None])


def cosines(x, y):
    l, m = (SIZE / 2 - x) * PIXEL, (y - SIZE / 2) * PIXEL  # noqa: E741
    return np.array([l, m, np.sqrt(1 - l * l - m * m)])


def position(x, y):
    """RA and Dec, in radians."""
    return np.array(erfa.c2s(cosines(x, y) @ AXES))


def fringe(x, y):
    return np.exp(2j * np.pi * WAVES @ (cosines(x, y) - [0, 0, 1]))


def through(jones, sky):
    """`jones` is [time][station][channel][2][2]."""
    return jones[:, FIRST] @ sky @ jones[:, SECOND].conj().swapaxes(-1, -2)


def observe(sources, jones_at=None):
    """Sources are (x, y, [I, Q, U, V]), of which the last may be [channel][4]."""
    total = 0
    for x, y, stokes in sources:
        sky = np.tensordot(stokes, STOKES, 1)
        total = total + fringe(x, y)[..., None, None] * (
            through(jones_at(x, y), sky) if jones_at else sky
        )
    return total


def mean(values):
    return np.average(values.real, weights=WEIGHTS)


def power(jones):
    return mean((abs(through(jones, np.eye(2))) ** 2).sum(axis=(-2, -1)) / 2)


def write_set(name, data, telescope="TEST", hands=(9, 10, 11, 12)):
    shutil.rmtree(name, ignore_errors=True)
    tables.default_ms(name).close()
    rows, shape = UVW.size // 3, (len(FREQ), 4)
    ones, first, second = (
        np.ones((rows, 4)),
        np.tile(FIRST, len(TIMES)),
        np.tile(SECOND, len(TIMES)),
    )
    put(name, rows, UVW=UVW.reshape(-1, 3), WEIGHT=ones, SIGMA=ones, TIME=TIMES.repeat(len(FIRST)))
    put(
        name,
        ANTENNA1=first,
        ANTENNA2=second,
        INTERVAL=[600.0] * rows,
        FLAG=np.zeros((rows, *shape), bool),
    )
    add_column(name, "DATA", shape=shape)
    add_column(name, "WEIGHT_SPECTRUM", kind="float", shape=shape)
    put(
        name,
        DATA=data.reshape(rows, *shape),
        WEIGHT_SPECTRUM=WEIGHTS.reshape(rows, -1, 1).repeat(4, 2),
    )
    put(
        f"{name}/ANTENNA",
        STATIONS,
        NAME=[f"S{s}" for s in range(STATIONS)],
        POSITION=PLACES,
        DISH_DIAMETER=[30.0] * STATIONS,
    )
    put(f"{name}/OBSERVATION", 1, TELESCOPE_NAME=[telescope])
    put(f"{name}/POLARIZATION", 1, CORR_TYPE=[hands])
    put(f"{name}/DATA_DESCRIPTION", 1)
    put(
        f"{name}/SPECTRAL_WINDOW",
        1,
        CHAN_FREQ=[FREQ],
        CHAN_WIDTH=[[3e6] * len(FREQ)],
        MEAS_FREQ_REF=[5],
    )
    centre = [[[RA, DEC]]]
    put(f"{name}/FIELD", 1, PHASE_DIR=centre, DELAY_DIR=centre, REFERENCE_DIR=centre)
    return name


def noise(level):
    shape = (*WEIGHTS.shape, 2, 2, 2)
    return RANDOM.normal(size=shape) @ [level, 1j * level] / np.sqrt(WEIGHTS)[..., None, None]


def image(arguments, *said, status=0):
    run(f"{FRAME} {arguments}", *said, status=status)


def product(name):
    return fits.getdata(f"p-{name}.fits", memmap=False)[0, 0]


def card(name, key):
    return fits.getval(f"p-{name}.fits", key)


def write_like(name, pixels, like="p-dirty.fits"):
    header = fits.getheader(like)
    header["BUNIT"] = "JY/PIXEL"
    fits.writeto(name, np.float32(pixels)[None, None], header, overwrite=True)


def draw(sources, stokes=0):
    pixels = np.zeros((SIZE, SIZE))
    for x, y, fluxes in sources:
        pixels[y, x] = fluxes[stokes]
    return pixels


def error(found, wanted):
    return np.linalg.norm(np.ravel(found) - np.ravel(wanted)) / np.linalg.norm(wanted)


# Two facets, either side of a slanted line.
CORNERS = [[(-5, -5), (26, -5), (42, 70), (-5, 70)], [(26, -5), (70, -5), (70, 70), (42, 70)]]
SIGHTS = [(14, 30), (50, 36)]


def facet_of(x, y):
    return int(x >= 26 + (y + 5) * 16 / 75)


def write_regions(name="f.reg"):
    def words(pixels):
        return ",".join(f"{angle:.9f}" for at in pixels for angle in np.degrees(position(*at)))

    with open(name, "w") as file:
        file.write("# Region file format: DS9\nglobal color=green\nfk5\n")
        for corners, sight in zip(CORNERS, SIGHTS, strict=True):
            file.write(f"polygon({words(corners)})\npoint({words([sight])})\n")
    return f"-facet-regions {name}"
