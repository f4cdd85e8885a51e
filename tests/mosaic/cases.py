"""`skyweft mosaic` on made-up tiles. Usage: cases.py, in an empty folder."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits
from tiles import Mosaic, Tile, attempt, offsets, refused

PAIR = Tile("a", 359.7, -0.1, noise=1e-3), Tile("b", 0.4, 0.2, noise=1e-3)


def one_tile_keeps_its_pixels():
    tile = Tile("a", 123, -40, (0.09, 0.06, 110), 0.01, (70, 50))
    found = Mosaic(tile.write([(123.1, -40.1, 2)]))
    wanted = fits.getdata("a-image-pb.fits")[0, 0]
    assert np.allclose(found.image[4:-4, 4:-4], wanted[4:-4, 4:-4], rtol=0, atol=1e-6)
    assert np.allclose(found.beam, tile.beam, 1e-5) and found.header["BUNIT"] == "JY/BEAM"


def unlike_tiles_across_ra_zero_reach_one_resolution():
    sources = [(359.97, 50.02, 1), (0.93, 50.3, 2), (359.0, 49.8, 3), (0.1, 50.61, 0.5)]
    tiles = [
        Tile("a", 359.3, 50, (0.09, 0.06, 30), size=(96, 160)),
        Tile("b", 0.6, 50.1, (0.09, 0.06, 120), size=(121, 105), pixel=0.017),
        Tile("c", 0.1, 50.8, (0.07, 0.07, 0)),
    ]
    paths = [tile.write(sources) for tile in tiles]
    found = Mosaic(*paths)
    assert found.projection == "SIN" and np.allclose(found.beam[:2], 0.09, 0.01), found.beam
    assert np.isclose(found.header["CDELT2"], 0.017) and found.image.shape[1] < 200
    assert np.array_equal(Mosaic(*paths[::-1]).image, found.image, equal_nan=True)
    chosen = Mosaic("-beam-shape", 500, 400, 70, "-scale", "2amin", *paths)
    assert np.allclose(chosen.beam, (500 / 3600, 400 / 3600, 70))
    for mosaic in found, chosen, Mosaic("-projection", "zea", *paths):
        for source in sources:
            mosaic.check_source(*source)
    refused(["-beam-size", 300, *paths], "does not enclose", "-image-pb.fits")
    refused(["-scale", "4amin", *paths], "would lose flux", "-beam-size of at least 480")


def weights_follow_beam_and_noise():
    """The tiles disagree by a constant, which shows each one's share."""
    tiles = [Tile("a", 10, 0, noise=0.01), Tile("b", 10.6, 0, noise=0.03, width=1.1)]
    quiet = Mosaic(*(tile.write(()) for tile in tiles))
    ra, dec = quiet.directions()
    at = [offsets(ra, dec, tile.ra, tile.dec) for tile in tiles]
    responses = np.array([tile.response(*place) for tile, place in zip(tiles, at, strict=True)])
    weights = (responses / [[[0.01]], [[0.03]]]) ** 2 * (responses > 0.1)
    inner = (np.abs(at).max(axis=(0, 1)) < 0.8) & (np.abs(responses[1] - 0.1) > 0.02)
    assert np.allclose(quiet.noise[inner], weights.sum(0)[inner] ** -0.5, 0.04)
    image, response = tiles[1].planes(())
    tiles[1].save("image-pb", image + 1 / response)
    shares = (Mosaic("a-image-pb.fits", "b-image-pb.fits").image - quiet.image) * responses[1]
    assert np.allclose(shares[inner], weights[1][inner] / weights.sum(0)[inner], 0.07, 1e-6)
    tight = Mosaic("-primary-beam-limit", 0.6, *(tile.write(()) for tile in tiles))
    assert np.isnan(tight.image[responses.max(0) < 0.6]).all()
    assert np.isfinite(tight.image[responses.max(0) > 0.65]).all()


def the_noise_map_is_the_scatter_after_smoothing():
    tiles = [replace(tile, size=(200, 200), width=3) for tile in PAIR]
    found = Mosaic("-beam-size", 320, *(tile.write(()) for tile in tiles))
    assert abs(np.nanstd(found.image / found.noise) - 1) < 0.04


def a_day_goes_round_the_sky():
    sources = [(ra, 16.2, 1) for ra in (0.03, 90.6, 180, 271.1)]
    first = Tile("", 0, 16, noise=1e-5, size=(40, 40), pixel=0.1, width=3)
    day = [replace(first, name=f"t{k}", ra=1.25 * k, beam=(0.4, 0.3, k % 7)) for k in range(288)]
    paths = [tile.write(sources) for tile in day]
    found = Mosaic("-abs-mem", "400kB", *paths)
    assert np.isclose(found.image.shape[1] * found.header["CDELT1"], -360)
    assert found.image.shape[0] < 50 and np.isfinite(found.image[12:-12]).all()
    for source in sources:
        found.check_source(*source)
    refused(["-projection", "sin", *paths], "SIN projection cannot hold")


def a_strip_is_cut_in_its_gap():
    sources = [(359.9, -61, 1), (330.4, -60.8, 1), (25, -61.1, 2)]
    tiles = [Tile(f"t{k}", 330 + 2 * k, -61, (0.1, 0.07, 60), 1e-5) for k in range(29)]
    found = Mosaic(*(replace(tile, ra=tile.ra % 360).write(sources) for tile in tiles))
    assert found.projection == "CEA" and found.image.shape[1] < 1600
    for source in sources:
        found.check_source(*source, shape=0.01)


def a_pole_takes_a_disc():
    sources = [(40, 89.9, 1), (200.2, 68.1, 1), (20, 70.2, 2)]
    centres = [(0, 90), (200, 68), (20, 70)]
    paths = [
        Tile(f"t{k}", *centre, (0.4, 0.3, 20), size=(48, 48), pixel=0.1, width=4).write(sources)
        for k, centre in enumerate(centres)
    ]
    found = Mosaic(*paths)
    assert found.projection == "ZEA"
    for source in sources:
        found.check_source(*source)
    refused(["-projection", "cea", *paths], "t0-image-pb.fits, which covers a pole")


def blanks_do_not_spread_or_count():
    paths = [tile.write() for tile in PAIR]
    image, _ = PAIR[0].planes([(0, 0, 1)])
    image[50:60, 30:35], image[10, 10] = np.nan, np.inf
    PAIR[0].save("image-pb", image)
    empty = Tile("empty", 1, 0, (0, 0, 0))
    zeros = Tile("zeros", 0, 0)
    extras = [empty.save("image-pb", image * np.nan), zeros.write(())]
    found = Mosaic("-beam-size", 330, *paths, *extras, warning="empty-image-pb.fits is blank")
    found.check_source(0, 0, 1, 0.02, 0.02)
    assert not np.isinf(found.image).any()
    Mosaic(*paths, extras[1], warning="zeros-image-pb.fits has no usable pixel")
    refused(extras[:1], "every tile is blank")
    refused(extras[1:], "no tile has a usable pixel")


def beam_files_of_every_kind_are_found():
    wanted = Mosaic(*(tile.write() for tile in PAIR))
    tile, (image, response) = PAIR[1], PAIR[1].planes([(0, 0, 1)])
    tilt = np.linspace(-0.3, 0.3, 96)
    os.remove("b-beam-0.fits")
    refused(["b-image-pb.fits"], "b-image-pb.fits has no beam file", "b-beam-0.fits")
    for files in (
        {"beam-0": response * (1 + tilt), "beam-15": response * (1 - tilt)},
        {"beam": 7 * response},
        {"image": image * response},
    ):
        made = [tile.save(kind, pixels) for kind, pixels in files.items()]
        found = Mosaic("a-image-pb.fits", "b-image-pb.fits")
        assert np.allclose(found.noise, wanted.noise, 1e-3, equal_nan=True), files
        for path in made:
            os.remove(path)
    replace(tile, ra=5).save("beam-0", response)
    refused(["b-image-pb.fits"], "no beam file that fits", "the WCS of b-beam-0.fits")
    replace(tile, cards={"SKWBEAMF": "12ab"}).save("beam-0", response)
    tile.save("beam", response)
    Mosaic("b-image-pb.fits", warning="b-beam-0.fits is from another run")
    polarised = replace(tile, name="p-MFS-Q", cards={"CRVAL4": 2})
    replace(tile, name="p-MFS").save("beam-0", response)
    assert Mosaic(polarised.save("image-pb", image)).header["CRVAL4"] == 2


def headers_are_honoured_or_named():
    first, second = PAIR[0].write(), PAIR[1]
    wanted, (image, response) = Mosaic(first, second.write()), second.planes([(0, 0, 1)])
    other = replace(second, cards={"BUNIT": "mJy beam-1", "CDELT1": 0.02, "CRPIX1": 48})
    other.save("beam-0", response[:, ::-1])
    found = Mosaic(first, other.save("image-pb", 1e3 * image[:, ::-1]))
    assert np.allclose(found.image, wanted.image, 0, 1e-5, equal_nan=True)

    def both(**cards):
        return [first, replace(second, cards=cards).write()]

    refused(both(CRVAL4=4), "different polarisations", "V")
    refused(both(CRVAL3=1.5e9), "b-image-pb.fits is at 1500 MHz", "-join-bands")
    refused(both(BUNIT="JY/PIXEL"), "b-image-pb.fits is in JY/PIXEL")
    refused(both(BUNIT="UNCALIB/BEAM"), "b-image-pb.fits is in UNCALIB/BEAM")
    refused(both(EQUINOX=1950.0), "b-image-pb.fits", "equinox")
    refused(both(CTYPE1="GLON-SIN", CTYPE2="GLAT-SIN"), "b-image-pb.fits", "RA---SIN")
    refused(both(BMAJ=0), "b-image-pb.fits has no restoring beam")
    header = Mosaic("-join-bands", *both(CRVAL3=1.5e9), warning="no spectral index").header
    assert (header["CRVAL3"], header["CDELT3"]) == (1.45e9, 2e8)
    Mosaic(*both(CDELT3=2e7), warning="bandwidths run from 20 MHz in b-image-pb.fits")
    Mosaic(*both(SPECSYS="LSRK"), warning="LSRK")
    Mosaic(*both(SKWBEAM="dsa110"), warning="beam models")
    Mosaic(*both(BMAJ=0.2), warning="b-image-pb.fits has 2.5 times the median area")
    Mosaic(*both(BMIN=0.03), warning="only 1.5 pixels across")
    cards = {"TELESCOP": "Bob's / dish", "DATE-OBS": "2024-01-02T03:04:05.6"}
    header = Mosaic(replace(second, name="it's é", cards=cards).write()).header
    assert all(header[key] == value for key, value in cards.items())


def mistakes_lose_nothing():
    paths = [tile.write() for tile in PAIR]
    wanted = Mosaic(*paths)
    twice = Mosaic(*paths, f"./{paths[0]}", warning="given twice")
    assert np.array_equal(twice.noise, wanted.noise, equal_nan=True)
    Path("cut-image-pb.fits").write_bytes(Path(paths[0]).read_bytes()[:9000])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused([], "needs tiles")
    refused([*paths, "none-image-pb.fits"], "none-image-pb.fits: No such file")
    refused([*paths, "cut-image-pb.fits"], "cut-image-pb.fits", "cut short")
    refused([*paths, "all-image-pb.fits"], "both a tile and the mosaic")
    refused(["a-beam-0.fits"], "does not end in -image-pb.fits")
    refused(["-name", "no/folder", *paths], "no/folder")
    refused(["-abs-mem", "100kB", *paths], "of memory")
    refused(["-scale", "1uasec", *paths], "the limit is 16777216 on a side")
    assert before == {path: path.read_bytes() for path in Path().iterdir()}
    assert "from 2 of 2 tiles" in attempt(*paths).stdout


if __name__ == "__main__":
    for case in (
        one_tile_keeps_its_pixels,
        unlike_tiles_across_ra_zero_reach_one_resolution,
        weights_follow_beam_and_noise,
        the_noise_map_is_the_scatter_after_smoothing,
        a_day_goes_round_the_sky,
        a_strip_is_cut_in_its_gap,
        a_pole_takes_a_disc,
        blanks_do_not_spread_or_count,
        beam_files_of_every_kind_are_found,
        headers_are_honoured_or_named,
        mistakes_lose_nothing,
    ):
        os.mkdir(case.__name__)
        os.chdir(case.__name__)
        case()
        os.chdir("..")
