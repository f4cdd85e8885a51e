"""-apply-gains and -write-corrected, against the same corrections made with NumPy."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import samples
from astropy.io import fits
from gain_tables import NAMES, Band, CasaTable, H5parmTable, cells, write_applied
from ms_sets import MARK, add_column, edit, get, label, put, run, run_cases
from samples import FULL, XX_YY, band

FRAME = "-size 32 32 -scale 0.1 -weight natural -name p"
WINDOWS = [(band(100, 7), FULL), (band(124, 5, -1), (5, 8))]


def _new(name, windows=WINDOWS, order="time"):
    samples.write_ms(name, windows, order).close()
    return name


def _dirty(arguments, *said, plane=""):
    run(f"{FRAME} {arguments}", *said)
    return fits.getdata(f"p-{plane}dirty.fits", memmap=False)


def _close(found, wanted):
    return np.linalg.norm(found - wanted) < 2e-5 * np.linalg.norm(wanted)


def _same_cells(found, wanted):
    pairs = zip(found, wanted, strict=True)
    return all(np.allclose(a, b, rtol=2e-5, atol=0, equal_nan=True) for a, b in pairs)


def _check(name, flags, applied, *said, scales_weights=True):
    wanted = write_applied(name, applied, "wanted.ms", scales_weights)
    found = _dirty(f"{flags} -write-corrected {name}", *said)
    assert _same_cells(cells(name, "CORRECTED_DATA"), cells(wanted, "DATA")), flags
    assert _close(found, _dirty(f"-data-column DATA {wanted}")), flags


def _refuse(arguments, *said, status=1):
    run(f"{FRAME} {arguments}", *said, status=status)


def _gains(times=(0.5, 2.0, 2.7), flagged=0.0):
    """The windows are numbered the other way from the data's."""
    return [Band([122], 5, times, flagged), Band([103], 7, times, flagged)]


def casa_tables_are_interpolated_as_applycal_does():
    coarse = Band([100.5, 102.5, 104.5, 106.5], 2, [0.4, 2.5], 0.2)
    applied = [
        CasaTable("K", "K", _gains()),
        CasaTable("B", "B", [coarse, Band([124, 123, 122, 121, 120], 1, [-500], 0.3)]),
        CasaTable("G", "G", _gains(flagged=0.08)),
        CasaTable("T", "T", _gains()),
    ]
    _check(_new("a.ms", order="shuffled"), "-apply-gains K,B/,G,T -report", applied, "are NaN")
    assert json.loads(Path("p-report.json").read_text())["samples"]["no_gain"] > 0
    for table in applied:
        table.nearest = True
    flags = "-apply-gains T,G,B,K -keep-weights -gain-interpolation nearest"
    _check(_new("b.ms", order="baseline"), flags, applied, "are NaN", scales_weights=False)


def windows_are_matched_by_frequency():
    combined = [Band([112], 7, [1], reference=100), Band([122], 5, [])]
    halves = [Band([101], 3, [1]), Band([104.5], 4, [1]), Band([120], 1, [1])]
    applied = [
        CasaTable("combined", "K", combined, lambda _: 0),
        CasaTable("halves", "G", halves),
        CasaTable("old", "K", _gains(), version=None),
    ]
    _check(_new("c.ms"), "-apply-gains combined,halves,old", applied)


def a_lone_hand_takes_the_only_feed_that_was_solved():
    table = CasaTable("first", "G", _gains())
    put("first", FLAG=get("first", "FLAG") | [False, True])
    for own in table.bands:
        own.values = own.values[..., :1]
    wanted = write_applied(_new("yy.ms", [(band(100, 7), (12,))]), [table], "wanted.ms")
    assert _close(_dirty("-pol yy -apply-gains first yy.ms"), _dirty(f"-pol yy {wanted}"))


def an_h5parm_takes_the_nearest_value_whatever_the_order_of_its_axes():
    applied = [
        H5parmTable("g.h5", "sol000/a", "amplitude", "pol,dir,ant,freq,time", pol=["YY", "XX"]),
        H5parmTable("g.h5", "sol000/p", "scalarphase", "time,freq,ant", freq=[123, 104, 99]),
        H5parmTable("g.h5", "sol000/c", "clock", "ant,pol"),
        H5parmTable("g.h5", "sol000/t", "tec", "time,ant,dir,freq", freq=[400]),
    ]
    _check(_new("h.ms"), "-apply-gains g.h5", applied, "are NaN")
    applied = [applied[1], H5parmTable("g.h5", "sol001/p", "phase", "time,ant,pol")]
    _check("h.ms", "-apply-gains g.h5:sol000/p,g.h5:sol001", applied, "are NaN")


def every_format_and_any_part_of_a_window_is_corrected():
    freq, times = band(100, 7), (0.5, 2.0, 2.7)
    table = CasaTable("wide", "B", [Band([99, 102.5, 107], 4, times, 0.1)])
    put(_new("plain.ms", [(freq, XX_YY)]), FLAG_ROW=[False] * 40)
    phased = {"phase_center_ra": samples.RA, "phase_center_dec": samples.DEC}
    samples.write_uvh5("plain.uvh5", freq, phased | {"phase_type": "phased"})
    antennas = {"NOSTA": [1, 2, 3, 4, 5], "ANNAME": [f"DISH{i}".encode() for i in range(5)]}
    sources = {"ID. NO.": [7, 3], "SOURCE": [b"one", b"same"], "EPOCH": [2000.0] * 2}
    sources |= {"RAEPO": [np.degrees(samples.RA)] * 2, "DECEPO": [np.degrees(samples.DEC)] * 2}
    parts = [("AIPS SU", sources), ("AIPS AN", antennas)]
    samples.write_uvfits("plain.uvfits", [[freq]], samples.records(), tables=parts)
    part = "-field all -channel-range 2 7 -channels-out 2"
    wanted = _dirty(f"{part} {write_applied('plain.ms', [table], 'wanted.ms')}", plane="0001-")
    for name in "plain.ms", "plain.uvh5", "plain.uvfits":
        assert _close(_dirty(f"{part} -apply-gains wide {name}", plane="0001-"), wanted), name
    _refuse("-apply-gains wide -write-corrected plain.uvh5", "plain.uvh5", "only a MeasurementSet")


def hands_in_separate_windows_take_their_own_feeds():
    name = _new("hands.ms", [(band(100, 7), (8,)), (band(106, 7, -1), (5,))])
    _check(name, "-apply-gains hands", [CasaTable("hands", "B", [Band([100, 106], 6, [0, 3])])])


def a_table_holds_for_the_numbers_that_a_set_stores():
    with edit(_new("flipped.ms")) as table:
        table.putkeyword("pyuvdata_flip_conj", False)
    _check("flipped.ms", "-apply-gains flip", [CasaTable("flip", "G", _gains())])


def the_model_is_of_the_corrected_data():
    wanted = write_applied(_new("m.ms", WINDOWS[:1]), [CasaTable("M", "G", _gains())], "wanted.ms")
    add_column("m.ms", "DATA", get("m.ms", "DATA"), shape=(7, 4))
    _dirty("-niter 5 -mgain 0.8 -no-fit-beam -apply-gains M -write-corrected m.ms")
    residual = fits.getdata("p-residual.fits", memmap=False)
    assert _same_cells(cells("m.ms", "CORRECTED_DATA"), cells(wanted, "DATA"))
    assert abs(_dirty("-subtract-model -apply-gains M m.ms") - residual).max() < 1e-3
    put("m.ms", SIGMA=np.full((40, 4), 3.0))
    _dirty("-apply-gains M m.ms", "m.ms", "give -keep-weights")


def the_corrected_column_keeps_what_is_not_selected():
    first, second = CasaTable("one", "G", _gains()), CasaTable("two", "G", _gains())
    label(_new("s.ms", WINDOWS[:1]), "DATA", QuantumUnits=["mJy"])
    once, twice = (get(write_applied("s.ms", [t], "wanted.ms"), "DATA") for t in (first, second))
    wanted = get("s.ms", "DATA")
    early = "-apply-gains one -write-corrected -interval 0 2 s.ms"
    _dirty(early)
    wanted[:20] = once[:20]
    assert _same_cells(get("s.ms", "CORRECTED_DATA"), wanted)
    # As a run leaves it that is killed while it makes the column.
    put("s.ms", CORRECTED_DATA=wanted * (np.arange(40) % 3 > 0)[:, None, None])
    label("s.ms", "CORRECTED_DATA", **{MARK: True})
    _refuse("s.ms", "CORRECTED_DATA is half written")
    _dirty(early)
    _dirty("-apply-gains two -write-corrected -interval 1 3 -channel-range 2 5 s.ms")
    wanted[10:30, 2:5] = twice[10:30, 2:5]
    assert _same_cells(get("s.ms", "CORRECTED_DATA"), wanted)
    with edit("s.ms") as table:
        assert table.getcolkeywords("CORRECTED_DATA") == {"QuantumUnits": ["mJy"]}
    _refuse(
        "-apply-gains one -write-corrected -data-column CORRECTED_DATA s.ms", "overwrite", status=2
    )


def what_a_table_does_not_cover_is_named():
    _new("n.ms")
    CasaTable("low", "G", [Band([103], 7, [1]), Band([110], 7, [])])
    _refuse("-apply-gains low n.ms", "low does not cover n.ms", "spectral window 1")
    CasaTable("late", "B", [Band([100, 101], 1, [9000, 9060])])
    put("late/ANTENNA", NAME=[name.replace("3", "9") for name in NAMES])
    _dirty("-apply-gains late -spws 0 n.ms", "late does not", "(dish3)", "2.5 hours", "4 channels")
    put("late/ANTENNA", NAME=list("abcdef"))
    _refuse("-apply-gains late -spws 0 n.ms", "late does not cover", "no antenna")


def other_kinds_of_table_are_named():
    _new("o.ms")
    CasaTable("leakage", "Df", _gains())
    CasaTable("failed", "G", _gains(flagged=1))
    CasaTable("good", "G", _gains())
    H5parmTable("x.h5", "jones/a", "amplitude", "ant,pol", pol=["XX", "XY", "YX", "YY"])
    H5parmTable("x.h5", "facets/p", "phase", "ant,dir", dir=["a", "b"])
    H5parmTable("x.h5", "turned/r", "rotation", "ant")
    for name in "twice/p", "twice/q", "short/p":
        H5parmTable("x.h5", name, "phase", "time,ant")
    with h5py.File("x.h5", "a") as file:
        del file["short/p/time"]
        file["short/p/time"] = [1.0]
    Path("cut.h5").write_bytes(Path("x.h5").read_bytes()[:3000])
    shutil.copy(__file__, "text")
    causes = {
        "leakage": "'Df Jones'",
        "failed": "no solution that is not flagged",
        "o.ms": "not a calibration table",
        "text": "neither",
        "absent": "No such file",
        "cut.h5": "cannot read",
        "x.h5": "facets, jones, short",
        "x.h5:jones": "full Jones",
        "x.h5:facets": "2 directions",
        "x.h5:turned": "'rotation'",
        "x.h5:twice": "second table",
        "x.h5:twice/r": "only twice/p, twice/q",
        "x.h5:short": "do not fit",
    }
    for names, cause in causes.items():
        _refuse(f"-apply-gains {names} o.ms", names.split(",")[0], cause)
    _refuse("-apply-gains good,good/ o.ms", "good twice", status=2)
    _refuse("-apply-gains good, o.ms", "missing", status=2)


run_cases(globals())
