"""predict_catalog(), beside the direct sum."""

import shutil

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import FK4, FK5, SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table
from casacore.tables import table
from scenes import LIGHT, error

import skyweft

COLUMNS = {
    "name": ['#1, the "first"', "second"],
    "ra_deg": [202.80, 202.71],
    "dec_deg": [30.02, 29.95],
    "flux_jy": [1.5, 0.25],
    "spectral_index": [-0.7, None],
    "ref_freq": [1e9, 1e9],
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
TABLE = QTable(
    {
        "ra": (COLUMNS["ra_deg"] * units.deg).to("rad"),
        "dec_deg": COLUMNS["dec_deg"] * units.deg,
        "flux": [1500, 250] * units.mJy,
        "alpha": np.ma.array([-0.7, 9], mask=[0, 1]),
        "freq": [1, 1] * units.GHz,
    }
)
FORMS = [
    COLUMNS,
    COLUMNS | {"spectral_index": np.array([[-0.7, 0], [0, 0]])},
    ROWS,
    (row for row in ROWS),
    np.rec.fromarrays(
        [np.array(column, "S" if title == "name" else float) for title, column in COLUMNS.items()],
        names=list(COLUMNS),
    ),
    TABLE,
    Table(TABLE),
    dict(TABLE.columns),
    fits.table_to_hdu(Table(TABLE)).data,
    [ROWS[0] | {"flux_jy": None, "flux": 1500 * units.mJy}, ROWS[1]],
]


def column(path, name):
    with table(path, ack=False) as opened:
        return opened.getcol(name)


def direct_sum(path):
    ra, dec = np.radians([COLUMNS["ra_deg"], COLUMNS["dec_deg"]])
    ra0, dec0 = column(f"{path}/FIELD", "PHASE_DIR")[0, 0]
    east = np.cos(dec) * np.sin(ra - ra0)
    north = np.sin(dec) * np.cos(dec0) - np.cos(dec) * np.sin(dec0) * np.cos(ra - ra0)
    paths = column(path, "UVW") @ [east, north, np.sqrt(1 - east**2 - north**2) - 1]
    frequencies = column(f"{path}/SPECTRAL_WINDOW", "CHAN_FREQ")[0][:, None]
    fluxes = COLUMNS["flux_jy"] * (frequencies / 1e9) ** [-0.7, 0]
    return (fluxes * np.exp(2j * np.pi * paths[:, None] * frequencies / LIGHT)).sum(axis=2)


def test_a_file_reproduces_its_simulation(field):
    stages = set()
    statistics = skyweft.predict_catalog(field, "sky.txt", progress=lambda s, *_: stages.add(s))
    assert error(column(field, "MODEL_DATA"), column(field, "DATA")) < 1e-4
    assert "predicting" in stages and statistics["samples"]["rows"] == len(column(field, "UVW"))


def test_sources_in_memory_give_the_direct_sum(field):
    for number, sources in enumerate(FORMS):
        skyweft.predict_catalog(field, sources, model_column=f"SKY{number}")
        assert error(column(field, f"SKY{number}")[..., 0], direct_sum(field)) < 1e-4, number


def test_bad_sources_are_named_and_leave_no_column(field):
    for sources, cause in [
        ([ROWS[0], ROWS[1] | {"flux_jy": "bright"}], r"^sources\[1\]: the flux 'bright'"),
        (COLUMNS | {"flux_jy": [np.nan, 1]}, r"^sources\[0\]: the flux is missing"),
        ([{"ra": 1, "dec": 2}], "^sources: no column is I"),
        (Table(COLUMNS | {"dec_deg": [30, 99]}), r"^sources\[1\]: the declination"),
        (COLUMNS | {"flux_jy": [1]}, "differ in length"),
        (ROWS[0], "a value for each source"),
        ([(202.8, 30, 1)], "list of dicts"),
        ([], "no sources"),
        ("missing.txt", "missing.txt"),
    ]:
        with pytest.raises(skyweft.Error, match=cause):
            skyweft.predict_catalog(field, sources)
    with table(field, ack=False) as opened:
        assert "MODEL_DATA" not in opened.colnames()


def test_the_pipelines_keywords_and_counts(field):
    shutil.copytree(field, "twin.ms")
    dry = skyweft.predict_catalog([field, "twin.ms"], ROWS, write_model=False)
    with table(field, ack=False) as opened:
        assert "MODEL_DATA" not in opened.colnames()
    assert error(dry.vis_model[1][..., 1], direct_sum(field)) < 1e-4
    flags = {"min_flux_jy": 0.5, "channel_range": (2, 5), "interval": (1, 3)}
    dry = skyweft.predict_catalog(field, ROWS, write_model=False, **flags)
    written = skyweft.predict_catalog(field, ROWS, **flags)
    model = column(field, "MODEL_DATA")
    assert np.array_equal(dry.vis_model, model) and written.vis_model is None
    for result in dry, written:
        assert result.success and result["sources"] == {"listed": 2, "used": result.n_sources}
        assert (result.n_sources, result.n_vis) == (1, len(model) // 3)
        assert result.n_samples == np.count_nonzero(model[..., 0]) == 3 * result.n_vis
    with pytest.raises(skyweft.ArgumentError, match="either min_flux_jy or min_flux"):
        skyweft.predict_catalog(field, ROWS, min_flux_jy=1, min_flux=2)


def model_of(field, sources):
    return skyweft.predict_catalog(field, sources, write_model=False).vis_model


def test_astropys_files_keep_their_frames_units_and_masks(field):
    places = SkyCoord([202.80, 202.71] * units.deg, [30.02, 29.95] * units.deg, frame="fk5")
    tips = places.directional_offset_by(30 * units.deg, 1 * units.arcsec)
    plain = COLUMNS | {"major": [60, 0], "minor": [30, 0], "pa": [30, 0]}
    wanted = model_of(field, plain | {"OrientationIsAbsolute": [True, True]})
    for frame in "galactic", FK4(obstime="B1980"), FK5(equinox="J1975"):
        seen = places.transform_to(frame)
        sources = Table(
            {
                "position": seen,
                "flux": [1500, 250] * units.mJy,
                "alpha": np.array([[-0.7, 0], [np.nan, np.nan]]),
                "maj": MaskedColumn([1, 7], mask=[0, 1], unit="arcmin"),
                "min": MaskedColumn([30000, 7], mask=[0, 1], unit="mas"),
                "pa": seen.position_angle(tips.transform_to(frame)),
            },
            meta={"FREQ0": 1e9},
        )
        for name, how in [
            ("a.ecsv", {}),
            ("b.ecsv", {"delimiter": ",", "serialize_method": "data_mask"}),
            ("a.fits", {}),
            ("b.fits", {"serialize_method": "data_mask"}),
        ]:
            sources.write(name, overwrite=True, **how)
            assert error(model_of(field, name), wanted) < 2e-4, (frame, name)


def test_fits_tables_of_either_kind_and_their_faults(field):
    old = SkyCoord(COLUMNS["ra_deg"], COLUMNS["dec_deg"], unit="deg", frame="fk5").fk4

    def write(kind, unit="mJy", **keys):
        text = kind is fits.TableHDU
        columns = [
            fits.Column("RA", "D25.17" if text else "D", "rad", array=old.ra.rad[[0, 1, 1]]),
            fits.Column(
                "DEC", "A20" if text else "20A", array=old.dec[[0, 1, 1]].to_string(precision=7)
            ),
            fits.Column("FLUX", "I6" if text else "J", unit, null=-1, array=[1500, 250, -1]),
            fits.Column("SPINDEX", "F6.2", array=[-0.7, 0, 0])
            if text
            else fits.Column("SPINDEX", "PD()", array=[[-0.7, 0], [], [1]]),
        ]
        header = fits.Header({"EQUINOX": 1950.0, "FREQ0": 1e9} | keys)
        other = fits.BinTableHDU(Table({"note": [1]}))
        hdus = [fits.PrimaryHDU(), other, kind.from_columns(columns, header)]
        fits.HDUList(hdus).writeto("a.fits", overwrite=True)
        return "a.fits"

    for kind in fits.BinTableHDU, fits.TableHDU:
        with pytest.warns(skyweft.SkyweftWarning, match="row 3: skipped"):
            assert error(model_of(field, write(kind))[..., 0], direct_sum(field)) < 2e-4
    for keys, cause in [
        ({"unit": "K"}, "the unit 'K' of the column 'FLUX'"),
        ({"RADESYS": "GAPPT"}, "'GAPPT' is not J2000"),
        ({"EQUINOX": 1900.0}, "not at 1900"),
    ]:
        with pytest.raises(skyweft.InputError, match=f"a.fits.*{cause}"):
            model_of(field, write(fits.BinTableHDU, **keys))
    with open(write(fits.BinTableHDU), "r+b") as file:
        file.truncate(4 * 2880 + 20)
    fits.writeto("image.fits", np.zeros((2, 2)))
    for name, cause in ("a.fits", "cut short"), ("image.fits", "has no table"):
        with pytest.raises(skyweft.InputError, match=cause):
            model_of(field, name)
