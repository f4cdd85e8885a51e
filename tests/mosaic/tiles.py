"""Made-up tiles, with coordinates by astropy, and what a mosaic of them must hold."""

import subprocess
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

FWHM = np.sqrt(8 * np.log(2))


def offsets(ra, dec, from_ra, from_dec):
    """l and m, in degrees; NaN on the far side of the sky."""
    east, dec, from_dec = np.radians(ra - from_ra), np.radians(dec), np.radians(from_dec)
    ahead = np.sin(dec) * np.sin(from_dec) + np.cos(dec) * np.cos(from_dec) * np.cos(east)
    m = np.sin(dec) * np.cos(from_dec) - np.cos(dec) * np.sin(from_dec) * np.cos(east)
    return np.degrees(np.where(ahead > 0, [np.cos(dec) * np.sin(east), m], np.nan))


def gaussian(east, north, major, minor, angle):
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    along, across = (east * sine + north * cosine) / major, (east * cosine - north * sine) / minor
    return np.exp(-0.5 * FWHM**2 * (along**2 + across**2))


@lru_cache(maxsize=None, typed=True)
def card(key, value):
    """astropy would take seconds over a day's headers."""
    return fits.Card(key, value).image


def in_blocks(content, filler):
    return content + filler * (-len(content) % 2880)


@dataclass
class Tile:
    """Angles are degrees. The primary beam is a Gaussian of FWHM `width`."""

    name: str
    ra: float
    dec: float
    beam: tuple = (0.08, 0.08, 0)
    noise: float = 0
    size: tuple = (96, 96)
    pixel: float = 0.02
    width: float = 1.6
    cards: dict = field(default_factory=dict)

    def header(self):
        cards = {"BUNIT": "JY/BEAM", "EQUINOX": 2000.0, "LONPOLE": 180.0}
        cards |= dict(zip(("BMAJ", "BMIN", "BPA"), self.beam, strict=True))
        axes = [
            ("RA---SIN", self.size[0] // 2 + 1, self.ra, -self.pixel),
            ("DEC--SIN", self.size[1] // 2 + 1, self.dec, self.pixel),
            ("FREQ", 1, 1.4e9, 1e8),
            ("STOKES", 1, 1, 1),
        ]
        for number, axis in enumerate(axes, 1):
            keys = (f"{stem}{number}" for stem in ("CTYPE", "CRPIX", "CRVAL", "CDELT"))
            cards |= dict(zip(keys, axis, strict=True))
        shape = {"SIMPLE": True, "BITPIX": -32, "NAXIS": 4}
        shape |= {f"NAXIS{number}": side for number, side in enumerate((*self.size, 1, 1), 1)}
        text = "".join(card(*item) for item in (shape | cards | self.cards).items())
        return in_blocks(f"{text}END".encode(), b" ")

    def response(self, east, north):
        return gaussian(east, north, self.width, self.width, 0)

    def planes(self, sources):
        """The corrected image and the response. A source is its RA, Dec and flux."""
        y, x = np.indices(self.size[::-1])
        east, north = (self.size[0] // 2 - x) * self.pixel, (y - self.size[1] // 2) * self.pixel
        response = self.response(east, north)
        image = np.random.default_rng(list(self.name.encode())).normal(0, self.noise, x.shape)
        image /= response
        for ra, dec, flux in sources:
            at = offsets(ra, dec, self.ra, self.dec)
            if np.hypot(*at) < max(self.size) * self.pixel:
                image += flux * gaussian(east - at[0], north - at[1], *self.beam)
        return image, response

    def save(self, kind, pixels):
        path = f"{self.name}-{kind}.fits"
        Path(path).write_bytes(self.header() + in_blocks(pixels.astype(">f4").tobytes(), b"\0"))
        return path

    def write(self, sources=((0, 0, 1),)):
        image, response = self.planes(sources)
        self.save("beam-0", response)
        return self.save("image-pb", image)


def attempt(*words):
    command = ["skyweft", "mosaic", "-j", "2", "-name", "all", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def refused(words, *texts):
    done = attempt(*words)
    assert done.returncode in (1, 2) and all(text in done.stderr for text in texts), done


class Mosaic:
    def __init__(self, *words, warning=None):
        done = attempt(*words)
        assert done.returncode == 0, done
        assert warning in done.stderr if warning else not done.stderr, done
        with fits.open("all-image-pb.fits", memmap=False) as file:
            file.verify("exception")
            self.image, self.header = file[0].data[0, 0], file[0].header
        self.noise = fits.getdata("all-noise.fits", memmap=False)[0, 0]
        assert np.array_equal(np.isnan(self.image), np.isnan(self.noise))
        self.wcs = WCS(self.header, fix=False).celestial
        self.beam = tuple(self.header[key] for key in ("BMAJ", "BMIN", "BPA"))
        self.projection = self.header["CTYPE1"][-3:]

    def directions(self):
        return self.wcs.pixel_to_world_values(*np.indices(self.image.shape)[::-1])

    def check_source(self, ra, dec, flux, shape=0.005, total=0.002):
        """Each pixel is that of the header's beam at the source, and their sum is its flux."""
        x, y = (int(np.rint(at)) for at in self.wcs.world_to_pixel_values(ra, dec))
        steps = np.array([self.header["CDELT1"], self.header["CDELT2"]])
        cosine = np.cos(np.radians(dec)) if self.projection == "CEA" else 1
        reach = int(1.6 * self.beam[0] / np.abs(steps * [cosine, 1 / cosine]).min())
        rows, columns = np.mgrid[y - reach : y + reach + 1, x - reach : x + reach + 1]
        found = self.image[rows, columns % self.image.shape[1]]
        if self.projection == "CEA":
            world = self.wcs.pixel_to_world_values(columns % self.image.shape[1], rows)
            east, north = offsets(*world, ra, dec)
        else:
            at = self.wcs.world_to_pixel_values(ra, dec)
            east, north = (columns - at[0]) * steps[0], (rows - at[1]) * steps[1]
        error = np.abs(found / flux - gaussian(east, north, *self.beam)).max()
        area = 2 * np.pi * self.beam[0] * self.beam[1] / FWHM**2
        summed = found.sum() * abs(steps.prod()) / area / flux
        assert error < shape and abs(summed - 1) < total, (ra, dec, error, summed)
        return error, summed - 1
