"""Simulate a DSA-110 mosaic of 12 drifting tiles, image it, and compare the fluxes with the truth.

Usage: mosaic.py SKYWEFT [FLAGS FOR IMAGING]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.ndimage import map_coordinates

RA, DEC = 200.0, 16.0
TILE = "-layout dsa -drift -times 3 -step 103 -channels 8 -band 1.31GHz 1.50GHz -beam -noise 0.05"
# Four pixels across the beam, so that a peak measures the flux of a source that lies between them.
IMAGE = (
    f"-size 1200 1080 -scale 25asec -phase-centre {RA}deg {DEC}deg -field all -maxuv-l 1200 "
    "-weight uniform -grid-with-beam -niter 100000 -mgain 0.8 -auto-mask 5 -auto-threshold 1 "
    "-no-update-model-required"
)
LOWEST_BEAM, ALLOWED_ERROR = 0.2, 0.04


def main(skyweft: str, flags: list[str], folder: Path) -> bool:
    random = np.random.default_rng(1)
    east, north = np.meshgrid(np.linspace(-3.9, 3.9, 12), np.linspace(-3.4, 3.4, 11))
    dec = DEC + north.ravel() + random.uniform(-0.2, 0.2, east.size)
    ra = RA + (east.ravel() + random.uniform(-0.2, 0.2, east.size)) / np.cos(np.radians(dec))
    flux = 10 ** random.uniform(-1, 0, east.size)
    rows = [f"s{i},{ra[i]},{dec[i]},{flux[i]},0\n" for i in range(east.size)]
    (folder / "sky.csv").write_text("name,ra_deg,dec_deg,flux_jy,spectral_index\n" + "".join(rows))

    tiles = [f"tile{i}.ms" for i in range(12)]
    for i, tile in enumerate(tiles):
        place = f"-ra {RA + 1.29 * (i % 4 - 1.5)}deg -dec {DEC + 1.5 * (i // 4 - 1)}deg"
        simulate = f"simulate {TILE} {place} -sky sky.csv -seed {i + 1} {tile}"
        subprocess.run([skyweft, *simulate.split()], cwd=folder, check=True, capture_output=True)
    subprocess.run([skyweft, *IMAGE.split(), *flags, "-name", "m", *tiles], cwd=folder, check=True)

    image, header = fits.getdata(folder / "m-image-pb.fits", header=True)
    x, y = WCS(header).celestial.world_to_pixel_values(ra, dec)
    beam = map_coordinates(fits.getdata(folder / "m-beam.fits").squeeze(), [y, x], order=1)
    errors = map_coordinates(np.nan_to_num(image.squeeze()), [y, x]) / flux - 1
    errors = np.abs(errors[beam > LOWEST_BEAM])
    print(
        f"{errors.size} sources where the beam is above {LOWEST_BEAM}: "
        f"median error {np.median(errors):.2%}, worst {errors.max():.2%}"
    )
    return bool(errors.max() <= ALLOWED_ERROR)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(str(Path(sys.argv[1]).resolve()), sys.argv[2:], Path(scratch)))
