"""Faults that imagers have shipped, as the command's user would meet them: pitfalls.py FOLDER.

The files are written, and the images read, by other people's libraries.
"""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import samples
from astropy.io import fits
from astropy.wcs import WCS
from casacore import tables
from samples import FULL, XX_YY, band, records, write_ms

PIXEL = 0.002  # radians; the samples' source is 10 pixels east and 5 south
FRAME = f"-size 40 28 -scale {PIXEL}rad -weight natural"


def skyweft(arguments, **environment):
    """Returns the peak memory, in kilobytes."""
    words = ["time", "-f", "%M", "-o", "peak", "skyweft", *arguments.split()]
    subprocess.run(words, env=os.environ | environment, check=True)
    return int(Path("peak").read_text())


def image(arguments, product="dirty", **environment):
    skyweft(f"-j 1 -backend cpu -quiet -name p {arguments}", **environment)
    return read(product)


def read(product):
    pixels, header = fits.getdata(f"p-{product}.fits", header=True, memmap=False)
    return pixels.squeeze(), header


def assert_alike(found, expected, tolerance=1e-3):
    assert np.abs(found - expected).max() < tolerance * np.abs(expected).max()


def three_formats_give_one_position():
    freq = band(100, 7)
    write_ms("a.ms", [(freq, XX_YY)]).close()
    with tables.table("a.ms", readonly=False, ack=False) as ms:
        ms.putcol("FLAG_ROW", np.zeros(ms.nrows(), bool))
    samples.write_uvfits("a.uvfits", [[freq]], records())
    centre = {"phase_center_ra": samples.RA, "phase_center_dec": samples.DEC}
    samples.write_uvh5("a.uvh5", freq, {"phase_type": "phased", **centre})
    pixels, _ = image(f"{FRAME} a.ms")
    y, x = np.unravel_index(pixels.argmax(), pixels.shape)
    assert np.hypot(x - 10, y - 9) < 2, (x, y)
    for name in "a.uvfits", "a.uvh5":
        assert_alike(image(f"{FRAME} {name}")[0], pixels)


def hands_in_separate_windows_are_paired():
    write_ms("hands.ms", [(band(100, 7), (5,)), (band(100, 7), (8,))]).close()
    with tables.table("hands.ms/DATA_DESCRIPTION", readonly=False, ack=False) as descriptions:
        descriptions.putcell("SPECTRAL_WINDOW_ID", 1, 0)
    write_ms("both.ms", [(band(100, 7), (5, 8))]).close()
    assert_alike(image(f"{FRAME} hands.ms")[0], image(f"{FRAME} both.ms")[0], 1e-6)


def intervals_part_time_steps_of_one_second():
    skyweft(f"-j 1 -backend cpu -quiet -name p -intervals-out 4 {FRAME} a.uvfits")
    dates = [np.datetime64(read(f"t000{t}-dirty")[1]["DATE-OBS"], "ms") for t in range(4)]
    assert np.allclose(np.diff(dates).astype(int), 1000, atol=100), dates


def dysco_images_without_casacore_data():
    write_ms("plain.ms", [(band(100, 7), FULL)]).close()
    samples.write_dysco("dysco.ms")
    with open("casarc", "w") as file:
        file.write("measures.directory: nowhere\n")
    bare = {"HOME": "nowhere", "CASARCFILES": os.path.abspath("casarc")}
    assert_alike(image(f"{FRAME} dysco.ms", **bare)[0], image(f"{FRAME} plain.ms")[0], 2e-3)


def tile_shapes_take_like_memory():
    """32 MB of data, in tiles of whole rows and in tiles that each span half of the rows."""
    skyweft("simulate -times 8 -channels 900 -points 1 rows.ms")
    with tables.table("rows.ms", ack=False) as ms:
        managers = ms.getdminfo()
        for manager in managers.values():
            if "DATA" in manager["COLUMNS"]:
                manager["SPEC"] = {"DEFAULTTILESHAPE": np.array([1, 4, ms.nrows() // 2], "i4")}
        ms.copy("columns.ms", deep=True, valuecopy=True, dminfo=managers).close()
    with tables.table("columns.ms", ack=False) as ms:
        assert ms.getdminfo("DATA")["SPEC"]["HYPERCUBES"]["*1"]["TileShape"][1] == 4
    job = "-j 1 -backend cpu -quiet -name p -size 64 64 -scale 10asec "
    usual, expected = skyweft(job + "rows.ms"), read("dirty")[0]
    assert skyweft(job + "columns.ms") < 1.15 * usual
    assert_alike(read("dirty")[0], expected, 1e-5)


def main_lobe(pixels):
    return np.clip(pixels - pixels.max() / 2, 0, None), np.indices(pixels.shape)


def moments_angle(pixels):
    """Of the main lobe's long axis, in degrees from north through east."""
    weight, (y, x) = main_lobe(pixels)
    offsets = y - 1j * x - np.average(y - 1j * x, weights=weight)
    return np.degrees(np.angle(np.average(offsets**2, weights=weight)) / 2)


def header_psf_and_source_agree_on_position_and_angle():
    """Baselines are short at 30 degrees east of north, so the beam is long that way."""
    with open("sky.csv", "w") as file:
        file.write("name,ra,dec,flux\na,202.81,30.02,1\n")
    along, across = np.random.default_rng(1).normal(size=(2, 30)) * [[100], [300]]
    places = (along + 1j * across) * np.exp(1j * np.radians(30))
    with open("array.csv", "w") as file:
        file.write("east,north,up\n" + "".join(f"{p.imag},{p.real},0\n" for p in places))
    site = "-layout array.csv -site 30deg 0deg -times 2 -step 1 -channels 4"
    skyweft(f"simulate {site} -sky sky.csv b.ms")
    pixels, header = image("-size 160 120 -scale 5asec -weight natural -niter 50 b.ms", "image")
    angles = [(header["BPA"] + 90) % 180 - 90, moments_angle(read("psf")[0]), moments_angle(pixels)]
    assert np.ptp(angles) < 3 and abs(angles[0] - 30) < 8, angles

    x, y = WCS(header).celestial.world_to_pixel_values(202.81, 30.02)
    weight, axes = main_lobe(read("dirty")[0])
    centroid = [np.average(axis, weights=weight) for axis in axes]
    assert np.hypot(centroid[0] - y, centroid[1] - x) < 0.05, (centroid, y, x)
    _, header = image("-size 32 32 -scale 5asec -weight natural -channels-out 2 b.ms", "MFS-dirty")
    assert abs(WCS(header).spectral.pixel_to_world_values(0) - 1.4e9) < 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.chdir(sys.argv[1])
    three_formats_give_one_position()
    hands_in_separate_windows_are_paired()
    intervals_part_time_steps_of_one_second()
    dysco_images_without_casacore_data()
    tile_shapes_take_like_memory()
    header_psf_and_source_agree_on_position_and_angle()
