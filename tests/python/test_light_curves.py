"""Gains, self-calibration, photometry, masks and mosaics."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from casacore import tables as casacore

import skyweft
from skyweft._library import COMMAND

SKY = {
    "name": ["=steady", 'the "flare", é'],
    "ra_deg": [202.78, 202.83],
    "dec_deg": [30.0, 30.04],
    "flux_jy": [2.0, 1.0],
    "spectral_index": [0, 0],
}
IMAGE = {"size": 96, "scale": "10asec", "niter": 300, "mgain": 0.8, "j": 2}
IMAGE["update_model_required"] = False


def observe(flags="", flare=0):
    Table(SKY).write("sky.ecsv", overwrite=True)
    words = f"simulate -j 2 -sky sky.ecsv -times 4 -channels 2 -noise 0.05 {flags} a.ms".split()
    subprocess.run([COMMAND, *words, "-flare", SKY["name"][1], str(flare), "2", "4"], check=True)
    return "a.ms"


def test_photometry_is_a_table_and_leaves_no_file():
    path = observe(flare=0.5)
    places = {
        "name": [*SKY["name"], "far"],
        "ra_deg": [*SKY["ra_deg"], 10],
        "dec_deg": [30, 30.04, 0],
    }
    before = set(os.listdir())
    result = skyweft.image(
        path, **IMAGE, intervals_out=2, channels_out=2, photometry=places, no_images=True
    )
    assert set(os.listdir()) == before and not result.images and not result.statistics["files"]
    assert len(result.photometry) == 12 and set(result.photometry["channel"]) == {0, 1}
    curves = result.light_curves.reshape(2, 3)
    assert curves["name"][0].tolist() == places["name"] and (curves["channel"] == -1).all()
    wanted = [[2, 1, np.nan], [2, 1.5, np.nan]]
    assert np.allclose(curves["flux_jy"], wanted, 0.02, equal_nan=True)
    assert curves["reason"][0].tolist() == ["", "", "outside_image"]
    assert np.diff(curves["time_mjd"][:, 0]) * 86400 == pytest.approx(1800, abs=0.01)

    named = skyweft.image(path, **IMAGE, photometry="sky.ecsv", name=Path("one"), keep=())
    assert Table(named.photometry)["name"].tolist() == SKY["name"]
    assert np.array_equal(skyweft.read_photometry("one-photometry.csv"), named.light_curves)
    assert skyweft.image(path, size=32, scale="10asec").photometry is None


def test_a_catalogues_faults_are_named():
    with pytest.raises(skyweft.InputError, match=r"^photometry\[1\]"):
        skyweft.image(observe(), **IMAGE, photometry={"ra_deg": [1, 2], "dec_deg": [3, "north"]})
    for text in "", "name;time_mjd;flux_jy\n", "name,time_mjd,flux_jy\na,1\n":
        Path("odd.csv").write_text(text)
        with pytest.raises(skyweft.InputError, match="odd.csv"):
            skyweft.read_photometry("odd.csv")


def test_a_mask_in_memory_keeps_cleaning_near_its_sources():
    result = skyweft.image(observe(), **IMAGE, mask_sources=Table(SKY)[:1], mask_radius=30)
    y, x = np.nonzero(result.main("model").data)
    assert len(x) > 0 and np.hypot(x - 48, y - 48).max() <= 3.01


def data_of(path, *columns):
    with casacore.table(path, ack=False) as table:
        return [table.getcol(column) for column in columns]


def test_solved_gains_are_arrays_that_explain_the_data():
    (ideal,) = data_of(observe(), "DATA")
    path = observe("-phase-errors 30 -amplitude-errors 0.1 -gain-interval 1800")
    raw, first, second, times = data_of(path, "DATA", "ANTENNA1", "ANTENNA2", "TIME")
    job = IMAGE | {"selfcal": ["p:1800s", "ap:1800s"], "selfcal_model": SKY}
    before = set(os.listdir())
    result = skyweft.image(path, **job, keep="residual")
    gains, steps = result.gains, np.unique(times, return_inverse=True)
    assert set(os.listdir()) == before and gains.values.shape == (4, 24, 2)
    assert np.allclose(gains.time_mjd * 86400, steps[0], rtol=0, atol=1e-3)
    assert gains.antennas == data_of(f"{path}/ANTENNA", "NAME")[0]
    both = gains.values[steps[1], first] * gains.values[steps[1], second].conj()
    assert np.linalg.norm(raw / both[:, None] - ideal) < 0.02 * np.linalg.norm(ideal)
    assert [done["kept"] for done in result.statistics["selfcal"]["rounds"]] == [True] * 3

    skyweft.image(path, **job, name="cal", no_images=True)
    again = skyweft.image(path, **IMAGE, apply_gains=[Path("cal-gains.h5")])
    assert again.gains is None
    assert (
        again.main("residual").data.std()
        < 0.3 * skyweft.image(path, **IMAGE).main("residual").data.std()
    )


def test_a_mosaic_is_mapped_from_its_files():
    path = observe("-drift -step 20 -beam -dish 25")
    for field in 0, 1:
        skyweft.image(
            path, **IMAGE, field=field, beam_model="airy", apply_primary_beam=True, name=f"t{field}"
        )
    tiles, stages = [Path("t1-image-pb.fits"), "t0-image-pb.fits"], set()
    with pytest.warns(skyweft.SkyweftWarning, match="given twice"):
        found = skyweft.mosaic(
            [*tiles, tiles[0]],
            "all",
            beam_arcsec=(100, 90, 30),
            pixel_arcsec=12,
            projection="zea",
            progress=lambda stage, *_: stages.add(stage),
        )
    assert np.array_equal(found.image.data, fits.getdata("all-image-pb.fits")[0, 0], equal_nan=True)
    assert np.array_equal(found.noise.data, fits.getdata("all-noise.fits")[0, 0], equal_nan=True)
    header = found.image.header
    assert header["CTYPE1"] == "RA---ZEA" and "joining tiles" in stages
    assert np.allclose(
        [3600 * header["CDELT2"], 3600 * header["BMIN"], header["BPA"]], [12, 90, 30]
    )
    assert np.nanmax(found.image.data) == pytest.approx(2, 0.03)
    assert np.isnan(found.tile_noise).tolist() == [False, False, True]

    for wrong in {"pixel_arcsec": 0}, {"beam_arcsec": (1, 2)}, {"projection": "tan"}:
        with pytest.raises(skyweft.ArgumentError, match=next(iter(wrong))):
            skyweft.mosaic(tiles, "none", **wrong)
    with pytest.raises(ZeroDivisionError):
        skyweft.mosaic(tiles, "none", progress=lambda *_: 1 / 0)
    assert not list(Path().glob("none*"))
