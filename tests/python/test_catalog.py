"""predict_catalog(), beside the direct sum."""

import numpy as np
import pytest
from astropy import units
from astropy.table import QTable, Table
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
