"""Join made-up DSA-110 tiles of a day's drift, with a tenth of them and then with all.

Time should grow in line with the tiles, and memory not at all. The peer is the usual recipe in
Python: astropy's coordinates, SciPy's convolution and cubic splines, and sums held in memory. It
gets the first few tiles. A day of 2400-pixel tiles needs 11 GB of disk.

Usage: linear_mosaic.py SKYWEFT [PIXELS ON A SIDE [TILES]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.ndimage import gaussian_filter, map_coordinates

FIELD, DEC, SPACING, PEER_TILES = 4.0, 16.1, 1.25, 3


def write_tiles(folder: Path, side: int, count: int) -> list[Path]:
    """The beam files have no coordinates, so that one serves all the tiles."""
    pixel = FIELD / side
    offsets = (np.arange(side) - side // 2) * pixel
    response = np.exp(-4 * np.log(2) * np.add.outer(offsets**2, offsets**2) / 2.7**2)
    image = (np.random.default_rng(1).normal(0, 1e-3, response.shape) / response).astype(">f4")
    fits.writeto(folder / "response.fits", response.astype(">f4"))
    cards = {"CTYPE1": "RA---SIN", "CTYPE2": "DEC--SIN", "CRVAL2": DEC, "BUNIT": "JY/BEAM"}
    centre = {"CRPIX1": side // 2 + 1, "CRPIX2": side // 2 + 1, "CDELT1": -pixel, "CDELT2": pixel}
    for k in range(count):
        own = {"CRVAL1": SPACING * k, "BMAJ": (4 + k % 3 / 10) * pixel, "BMIN": 3.5 * pixel}
        header = fits.Header([*cards.items(), *centre.items(), *own.items()])
        fits.writeto(folder / f"{k}-image-pb.fits", image, header)
        (folder / f"{k}-beam-0.fits").symlink_to("response.fits")
    return [folder / f"{k}-image-pb.fits" for k in range(count)]


def join(skyweft: str, tiles: list[Path]) -> tuple[float, float]:
    """CPU seconds and MB. A child's own figure would include this process's memory."""
    command = [skyweft, "mosaic", "-name", str(tiles[0].parent / "all"), *map(str, tiles)]
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", *command], check=True, capture_output=True, text=True
    )
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return user + system, kilobytes / 1024


def join_in_python(tiles: list[Path]) -> float:
    """CPU seconds, onto the grid that skyweft has just written."""
    start, folder = time.process_time(), tiles[0].parent
    header = fits.getheader(folder / "all-image-pb.fits")
    grid, sums = WCS(header).celestial, np.zeros((2, header["NAXIS2"], header["NAXIS1"]))
    for path in tiles:
        image, own = fits.getdata(path, header=True)
        response, wcs = fits.getdata(folder / "response.fits"), WCS(own)
        width = np.sqrt(max(header["BMAJ"] ** 2 - own["BMAJ"] ** 2, 0) / (8 * np.log(2)))
        image = gaussian_filter(image, (width / own["CDELT2"], 0)) * header["BMAJ"] / own["BMAJ"]
        flat = image * response
        noise = 1.4826 * np.median(np.abs(flat - np.median(flat)))
        x = grid.world_to_pixel_values(*wcs.calc_footprint().T)[0]
        columns = slice(max(int(x.min()), 0), min(int(x.max()), sums.shape[2]))
        world = grid.pixel_to_world_values(*np.mgrid[: sums.shape[1], columns][::-1])
        places = wcs.world_to_pixel_values(*world)[::-1]
        weight = (map_coordinates(response, places, order=1) / noise) ** 2
        sums[:, :, columns] += weight * map_coordinates(image, places), weight
    with np.errstate(all="ignore"):
        fits.writeto(folder / "peer.fits", np.array([sums[0] / sums[1], sums[1] ** -0.5], "f4"))
    return time.process_time() - start


def main(skyweft: str, side: int = 2400, count: int = 288) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tiles = write_tiles(Path(scratch), side, count)
        print("| Tiles | Pixels | CPU seconds | For a tile | MB |\n" + "|---" * 5 + "|")
        for part in count // 10 + 1, count:
            seconds, megabytes = join(skyweft, tiles[:part])
            header = fits.getheader(Path(scratch, "all-image-pb.fits"))
            print(
                f"| {part} | {header['NAXIS1']} x {header['NAXIS2']} | {seconds:.1f} "
                f"| {seconds / part:.2f} | {megabytes:.0f} |",
                flush=True,
            )
        ours = join(skyweft, tiles[:PEER_TILES])[0]
        peer = join_in_python(tiles[:PEER_TILES])
        print(f"{PEER_TILES} tiles: {ours:.2f} CPU s, against {peer:.1f}: {peer / ours:.1f} times")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]), *map(int, sys.argv[2:]))
