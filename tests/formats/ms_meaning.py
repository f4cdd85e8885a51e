"""The fields of a MeasurementSet that change what its numbers mean."""

import numpy as np
from astropy.coordinates import FK4, FK5, SkyCoord
from astropy.time import Time
from casacore import tables
from ms_sets import (
    CENTRE,
    CLEAN,
    DATA,
    FREQ,
    ROWS,
    START,
    UVW,
    add_column,
    add_subtable,
    edit,
    get,
    image,
    label,
    new_set,
    put,
    refuse,
    run,
    run_cases,
)


def _centre_of(header):
    return np.radians([header["CRVAL1"], header["CRVAL2"]])


def _feeds(name, angles=(0, 0), offsets=(0, 0), kinds="XY", leak=0):
    """One feed for each offset."""
    with edit(f"{name}/FEED") as table:
        table.addrows(len(offsets))
        for row, offset in enumerate(offsets):
            table.putcell("FEED_ID", row, row)
            table.putcell("BEAM_OFFSET", row, np.full((2, 2), np.radians(offset)))
            table.putcell("RECEPTOR_ANGLE", row, np.radians(angles))
            table.putcell("POLARIZATION_TYPE", row, list(kinds))
            table.putcell("POL_RESPONSE", row, np.array([[1, leak], [0, 1]], complex))
    return name


def units_and_time_scales():
    name = new_set()
    put(name, UVW=UVW / 1e3, TIME=(get(name, "TIME") + 35 + 32.184) / 86400, DATA=1e3 * DATA)
    label(name, "UVW", QuantumUnits=["km"] * 3)
    label(name, "TIME", QuantumUnits=["d"], MEASINFO={"type": "epoch", "Ref": "TDT"})
    label(name, "DATA", UNIT="mJy")
    put(f"{name}/SPECTRAL_WINDOW", CHAN_FREQ=[FREQ / 1e6])
    label(f"{name}/SPECTRAL_WINDOW", "CHAN_FREQ", QuantumUnits=["MHz"])
    put(f"{name}/FIELD", PHASE_DIR=[[np.degrees(CENTRE) * [1, 60]]])
    label(f"{name}/FIELD", "PHASE_DIR", QuantumUnits=["DEGREES", "arcmin"])
    header = image(name)
    assert np.allclose(_centre_of(header), CENTRE, rtol=1e-10)
    assert abs(Time(header["DATE-OBS"]).mjd * 86400 - START) < 0.01
    add_column(name, "CORRECTED_DATA", 2 * DATA)
    image(name, flux=2)
    image(f"-data-column DATA {name}")
    label(name, "UVW", QuantumUnits=["lambda"] * 3)
    refuse(name, "UVW is 'lambda'")


def direction_frames():
    name = new_set()
    codes = {"TabRefTypes": ["B1950", "GALACTIC", "SUN"], "TabRefCodes": np.uint32([7, 0, 1])}
    with edit(f"{name}/FIELD") as table:
        table.addcols(tables.makescacoldesc("Ref", 0))
    label(f"{name}/FIELD", "PHASE_DIR", MEASINFO={"type": "direction", "VarRefCol": "Ref", **codes})
    label(name, "UVW", MEASINFO={"type": "uvw", "Ref": "J2000"})
    for code, frame in (7, FK4), (0, "galactic"):
        put(f"{name}/FIELD", Ref=[code])
        found = SkyCoord(*_centre_of(image(name)), unit="rad", frame=FK5)
        assert found.separation(SkyCoord(*CENTRE, unit="rad", frame=frame)).arcsec < 0.5
    put(f"{name}/FIELD", Ref=[1])
    refuse(name, "frame SUN")


def moving_fields():
    name = new_set()
    rate = np.array([[CENTRE, [0, 1e-11]]])
    put(f"{name}/FIELD", NUM_POLY=[1], TIME=[START + 25 - 1e8], PHASE_DIR=rate)
    assert np.allclose(_centre_of(image(name)), np.add(CENTRE, [0, 1e-3]), rtol=1e-10)
    put(f"{name}/FIELD", TIME=[START + 25], PHASE_DIR=rate * [[1], [1e5]], FLAG_ROW=[True])
    assert np.allclose(_centre_of(image(name, "NUM_POLY", "5.16 arcsec", "FLAG_ROW")), CENTRE)
    with edit(f"{name}/FIELD") as table:
        table.addcols(tables.makescacoldesc("EPHEMERIS_ID", 0))
    refuse(name, "ephemeris")


def lines_and_proper_motion():
    name = new_set()
    lines = [[1.1e9, 1.2e9], [1.3e9, 1.35e9], [1.41e9, 1.42e9]]
    ids = {"SOURCE_ID": [0, 4, 4], "SPECTRAL_WINDOW_ID": [0, -1, 0]}
    add_subtable(name, "SOURCE", ["REST_FREQUENCY"], 3, REST_FREQUENCY=lines, **ids)
    put(f"{name}/FIELD", SOURCE_ID=[4])
    put(f"{name}/SPECTRAL_WINDOW", MEAS_FREQ_REF=[1])
    header = image(name)
    assert (header["RESTFRQ"], header["SPECSYS"]) == (1.41e9, "LSRK")
    add_subtable(name, "DOPPLER", SOURCE_ID=[4], TRANSITION_ID=[1])
    add_subtable(name, "FREQ_OFFSET", OFFSET=[250.0])
    with edit(f"{name}/SPECTRAL_WINDOW") as table:
        table.addcols(tables.makescacoldesc("DOPPLER_ID", 0))
    put(f"{name}/SOURCE", PROPER_MOTION=[[0, 1.536e-14]] * 3)
    assert image(name, "PROPER_MOTION of 100 mas", "250 Hz")["RESTFRQ"] == 1.42e9


def feeds():
    name = _feeds(new_set(), (-45, 45), (0, 1.5), "RL", leak=0.1)
    image(name)
    image(f"-pol q {name}", "RECEPTOR_ANGLE of -45", "POL_RESPONSE", "POLARIZATION_TYPE", flux=0.2)
    put(name, FEED1=[1] * ROWS, FEED2=[1] * ROWS)
    image(name, "BEAM_OFFSET of 2.12")


def keywords_of_pyuvdata():
    name = _feeds(new_set(), (90, 0))
    with edit(f"{name}/FEED") as table:
        table.putkeyword("pyuvdata_has_feed", True)
    image(f"-pol q {name}", flux=-0.2)
    name = new_set()
    with edit(name) as table:
        table.putkeywords({"pyuvdata_xorient": "east", "pyuvdata_polconv": "sum"})
    image(f"-pol q {name}", flux=-0.4)
    name = new_set()
    put(name, UVW=-UVW, DATA=DATA.conj())
    with edit(name) as table:
        table.putkeyword("pyuvdata_flip_conj", False)
    image(f"-pol v {name}", flux=0.05)
    image(f"{CLEAN} {name}")
    assert np.allclose(get(name)[..., 0], DATA[..., 0].conj() / 1.2, atol=0.01)


def pointing_matters_only_to_a_beam():
    name, beam = new_set(), "-apply-primary-beam -beam-model airy"
    put(f"{name}/POINTING", 2, TIME=[START + 25] * 2, INTERVAL=[60.0] * 2, DIRECTION=[[CENTRE]] * 2)
    image(f"{beam} {name}")
    put(f"{name}/POINTING", DIRECTION=[[CENTRE], [np.add(CENTRE, [0, np.radians(0.25)])]])
    image(name)
    image(f"{beam} {name}", "POINTING's DIRECTION", "15 arcminutes")


def other_data_and_noise():
    name = new_set()
    add_column(name, "SIGMA_SPECTRUM", np.ones(DATA.shape) * FREQ[:, None], "float")
    put(f"{name}/SPECTRAL_WINDOW", FLAG_ROW=[True])
    image(name, "SIGMA_SPECTRUM", "FLAG_ROW of SPECTRAL_WINDOW")
    add_column(name, "FLOAT_DATA", DATA.real, "float")
    with edit(name) as table:
        table.removecols("DATA")
    run(f"-predict-sources 2.txt {name}", "FLOAT_DATA", status=1)


run_cases(globals())
