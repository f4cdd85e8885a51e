"""The ways in which a MeasurementSet can be stored, and limits on files."""

import os
import resource
import shutil

import numpy as np
from astropy.io import fits
from casacore import tables
from ms_sets import (
    CLEAN,
    DATA,
    FRAME,
    FREQ,
    ROWS,
    START,
    UVW,
    add_column,
    edit,
    get,
    holds_model,
    image,
    is_marked,
    new_set,
    put,
    refuse,
    run,
    run_cases,
)


def _limit(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


def _concatenate(parts):
    with tables.table(parts, ack=False) as table:
        table.rename(f"{parts[0]}.mms")
    return f"{parts[0]}.mms"


def _traced(*options):
    """LeakSanitizer cannot work under a tracer."""
    asan = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    before = ["strace", "-f", "-o", "trace", *options]
    return {"before": before, "env": os.environ | {"ASAN_OPTIONS": asan}}


def any_manager_and_precision():
    for manager, kind in (
        ("TiledCellStMan", "complex"),
        ("TiledColumnStMan", "dcomplex"),
        ("IncrementalStMan", "complex"),
        ("StManAipsIO", "dcomplex"),
    ):
        name = new_set()
        add_column(name, "CORRECTED_DATA", 3 * DATA, kind, manager)
        add_column(name, "WEIGHT_SPECTRUM", np.ones(DATA.shape), "double", manager)
        add_column(name, "MODEL_DATA", None, kind, manager, () if "Cell" in manager else (4, 4))
        image(f"{CLEAN} {name}", flux=3)
        assert np.allclose(get(name)[..., 0], 3 * DATA[..., 0] / 1.2, atol=0.01), manager


def virtual_columns():
    name, spoilt = new_set(), DATA.copy()
    spoilt[:, 1] = 9
    add_column(name, "PACKED", kind="int")
    scale = {"AUTOSCALE": False, "SCALE": 1e-3, "OFFSET": 0.0}
    names = {"SOURCENAME": "CORRECTED_DATA", "TARGETNAME": "PACKED"}
    add_column(name, "CORRECTED_DATA", spoilt, manager="CompressComplex", **names, **scale)
    add_column(name, "BITS", np.int32(spoilt == 9) * 4, "int")
    names = {"SOURCENAME": "FLAG", "TARGETNAME": "BITS", "ReadMask": 4}
    add_column(name, "FLAG", None, "boolean", "BitFlagsEngine<Int     ", **names)
    image(name)
    run(f"-predict-sources 2.txt -model-column CORRECTED_DATA {name}", "CompressComplex", status=1)


def concatenations():
    parts = [new_set() for _ in range(3)]
    put(parts[1], DATA=4 * DATA)
    whole = _concatenate(parts)
    image(whole, flux=2)
    add_column(parts[1], "MODEL_DATA", None, "dcomplex", shape=())
    run(f"-predict-sources 2.txt {whole}")
    assert holds_model(whole, 2) and not any(map(is_marked, parts))
    run(f"-predict-sources 5.txt -channel-range 1 2 {whole}")
    assert holds_model(whole, [2, 5, 2, 2])
    put(f"{parts[2]}/SPECTRAL_WINDOW", CHAN_FREQ=[FREQ + 1e8])
    image(whole, f"the part {parts[2]} has another CHAN_FREQ", flux=2)
    shutil.rmtree(parts[2])
    refuse(whole, parts[2], "missing")


def forwarded_columns():
    parts = [new_set(), new_set()]
    for part in parts:
        add_column(part, "MODEL_DATA", 0 * DATA)
        with edit(f"{part}/SPECTRAL_WINDOW") as table:
            table.putcell("NUM_CHAN", 0, 4)
    tables.msconcat(parts, "joined.ms")
    image("joined.ms")
    run("-predict-sources 2.txt joined.ms")
    assert all(holds_model(part, 2) for part in parts)
    with tables.table("joined.ms", ack=False) as table:
        stored = {"TYPE": "StandardStMan", "NAME": "All", "SPEC": {}, "COLUMNS": table.colnames()}
        table.copy("copy.ms", deep=True, valuecopy=True, dminfo={"*1": stored}).close()
    shutil.rmtree(parts[0])
    image("copy.ms")


def more_sets_than_open_files():
    names, few = [new_set() for _ in range(24)], _limit(resource.RLIMIT_NOFILE, 48)
    image(f"{CLEAN} {' '.join(names)}", **few)
    assert np.allclose([get(name)[..., 0] for name in names], DATA[..., 0] / 1.2, atol=0.01)
    run(f"-predict-sources 2.txt {(whole := _concatenate(names))}", **few)
    assert holds_model(whole, 2)


def tiles_that_are_misread_are_left_to_casacore():
    """casacore uses read, so only our own reading is spoilt."""
    name = new_set()
    tiles = [os.path.abspath(f"{name}/{file}") for file in os.listdir(name) if "_TSM" in file]
    spoil = _traced("-P", tiles[0], "--inject=pread64:poke_exit=@arg2=7f7f7f7f")
    image(name, "tiles of DATA", "through casacore", **spoil)


def rows_in_any_order_in_ragged_buckets():
    """A selection of all the rows is read by casacore, and so is the reference."""
    name, random = new_set(), np.random.default_rng(2)
    with edit(name) as table:
        table.removecols("DATA")
        table.addrows(900)
        table.removerows(range(40, 200))
        table.removerows(range(300, 700, 3))
        table.addrows(100)
        count = table.nrows()
    rows, flagged = random.integers(ROWS, size=count), random.random(count) < 0.3
    add_column(name, "DATA", DATA[rows] * (1 + 9 * flagged)[:, None, None])
    times, ones = START + 10 * random.integers(6, size=count), np.ones((count, 4))
    put(name, UVW=UVW[rows], TIME=times, FLAG_ROW=flagged, WEIGHT=ones)
    put(name, FLAG=np.zeros((count, 4, 4), bool), ANTENNA2=np.int32(random.random(count) < 0.9))
    with tables.table(name, ack=False) as table:
        table.query("ANTENNA1 == 0", name="whole.ms").close()
    image(name)
    snapshots = []
    for path in name, "whole.ms":
        run(f"{FRAME} -intervals-out 3 {path}")
        snapshots.append([fits.getdata(f"p-t000{t}-dirty.fits", memmap=False) for t in range(3)])
    assert np.allclose(*snapshots, atol=1e-5)
    used = ~flagged & (get(name, "ANTENNA2") == 1) & (times >= START + 40)
    assert fits.getval("p-t0002-dirty.fits", "WSCNVIS") == 4 * used.sum()


def no_room_leaves_the_set_as_it_was():
    name = new_set()
    files = sorted(os.listdir(name))
    job = f"-predict-sources 2.txt {name}"
    run(job, "ulimit -f", status=1, **_limit(resource.RLIMIT_FSIZE, 2048))
    run(job, "quota", status=1, **_traced("--inject=fallocate:error=EDQUOT"))
    assert sorted(os.listdir(name)) == files


run_cases(globals())
