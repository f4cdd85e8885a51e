"""Write one small cube under many headers, and print what wcslib makes of each.

A line has a file's name, its centre and pixel size in degrees, and its planes' frequencies.
"""

import warnings

import astropy.units as u
import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

warnings.simplefilter("ignore")
SKY = {"CTYPE1": "RA---SIN", "CTYPE2": "DEC--SIN", "CRPIX1": 3, "CRPIX2": 3, "CRVAL1": 200.0}
SKY |= {"CRVAL2": 30.0, "CDELT1": -1e-3, "CDELT2": 1e-3}
FREQ = {"CTYPE3": "FREQ", "CRPIX3": 2, "CRVAL3": 1.4e9, "CDELT3": -1e6}
SPEED = {"CRVAL3": 9000.0, "CDELT3": 500.0, "CUNIT3": "km/s", "RESTFRQ": 1420405752.0}
HEADERS = {
    "plain": {},
    "megahertz": {"CRVAL3": 1400.0, "CDELT3": 2.0, "CUNIT3": "MHz"},
    "radio": {"CTYPE3": "VRAD", **SPEED},
    "optical": {"CTYPE3": "VOPT", **SPEED},
    "regridded": {"CTYPE3": "VOPT-F2W", **SPEED},
    "relativistic": {"CTYPE3": "VELO", **SPEED},
    "aips_optical": {"CTYPE3": "FELO-HEL", **SPEED},
    "aips_radio": {"CTYPE3": "VELO-LSR", "VELREF": 257, **SPEED},
    "wavelength": {"CTYPE3": "WAVE", "CRVAL3": 21.0, "CDELT3": 0.1, "CUNIT3": "cm"},
    "arcseconds": {"CUNIT2": "arcsec", "CRVAL2": 108000.0, "CDELT2": 3.6},
    "pc": {"PC1_1": 2.0, "PC2_2": 2.0, "PC3_3": 3.0, "PC1_2": 1e-17},
    "padded_pc": {"PC001001": 2.0, "PC002002": 2.0, "PC003003": 3.0},
    "cd": {"CD1_1": -4e-3, "CD2_2": 4e-3, "CD3_3": 5e6},
}

for name, cards in HEADERS.items():
    header = fits.Header(SKY | FREQ | cards)
    pixels = np.arange(48, dtype="i2").reshape(3, 4, 4)
    if name == "plain":
        fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(pixels, header)]).writeto(name)
    else:
        fits.writeto(name, pixels, header)
    wcs = WCS(fits.getheader(name, -1))
    (ra, _), (dec, north) = wcs.celestial.pixel_to_world_values([2, 2], [2, 3])
    planes = u.Quantity(wcs.spectral.pixel_to_world_values(range(3)), wcs.wcs.cunit[2])
    kind = {"VRAD": u.doppler_radio, "VOPT": u.doppler_optical, "VELO": u.doppler_relativistic}
    doppler = kind.get(wcs.wcs.ctype[2][:4])
    hertz = planes.to_value("Hz", doppler(SPEED["RESTFRQ"] * u.Hz) if doppler else u.spectral())
    print(name, ra, dec, north - dec, *hertz)
