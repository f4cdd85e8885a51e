"""Write visibility files of many dialects: samples.py ms|uvfits|uvh5 FOLDER.

Every value follows from its baseline, time, frequency and correlation, as in pattern.c.
Only other people's libraries are used, so the files owe nothing to our readers and writers.
"""

import itertools
import os
import sys
import warnings

import numpy as np

C = 299792458.0
START = 57200 * 86400.0 + 80000  # MJD seconds
RA, DEC = 4.0, -0.5
XX_YY, FULL = (9, 12), (9, 10, 11, 12)
FITS_CODE = {1: 1, 5: -1, 8: -2, 6: -3, 7: -4, 9: -5, 12: -6, 10: -7, 11: -8}


def band(first, count, step=1):
    return (first + step * np.arange(count)) * 1e6


def records(stations=(0, 1, 2, 3, 4), times=4):
    return [(t, a, b) for t in range(times) for a, b in itertools.combinations(stations, 2)]


def uvw_of(t, a, b):
    return np.array([30.0 * (b - a) + t, 11.0 * a - 2 * t, 40.0 * (a + b) - 100])


def cell(record, freq, corrs):
    """Visibilities, weights and flags, each [channel][correlation]."""
    t, a, b = record
    corrs, mhz = np.array(corrs), np.rint(freq / 1e6)[:, None]
    path = uvw_of(*record) @ [0.02, -0.01, np.sqrt(1 - 0.0005) - 1]
    value = (1 + 0.1 * corrs + 0.3j) * np.exp(2j * np.pi * path * freq[:, None] / C)
    return value, 1.0 + (a + 2 * b + mhz + corrs) % 5, (a + b + t + mhz + corrs) % 7 == 0


def write_ms(name, windows, order="time", manager=None, tile=None, spectrum=True, **table):
    from casacore import tables

    rows = [(w, *r) for w in range(len(windows)) for r in records()]
    if order == "shuffled":
        rows = [rows[i] for i in np.random.default_rng(1).permutation(len(rows))]
    elif order != "window":
        rows.sort(key=(lambda r: r[1]) if order == "time" else (lambda r: r[1:]))
    if order == "gaps":
        rows.remove((1, 1, 0, 2))
    kinds = {"DATA": "complex", "FLAG": "boolean", "WEIGHT_SPECTRUM": "float"}
    shape = [len(windows[0][0]), len(windows[0][1])] if manager == "TiledColumnStMan" else []
    description = tables.maketabdesc(
        [
            tables.makearrcoldesc(
                column,
                0,
                ndim=2,
                shape=shape,
                valuetype=kind,
                datamanagertype=manager or "StandardStMan",
                datamanagergroup=f"Own{column}",
            )
            for column, kind in kinds.items()
            if spectrum or column != "WEIGHT_SPECTRUM"
        ]
    )
    tiles = {f"Own{column}": {"DEFAULTTILESHAPE": tile} for column in kinds} if tile else {}
    ms = tables.default_ms(name, description, tables.makedminfo(description, tiles))
    ms.addrows(len(rows))
    w, t, a, b = np.array(rows).T
    scalars = {
        "DATA_DESC_ID": w,
        "TIME": START + t,
        "ANTENNA1": a,
        "ANTENNA2": b,
        "FLAG_ROW": b == 4,
    }
    for column, values in {**scalars, "UVW": np.array([uvw_of(*r[1:]) for r in rows])}.items():
        ms.putcol(column, values)
    # Backwards, so that cells are not stored in the order of their rows.
    for i, (window, *record) in reversed(list(enumerate(rows))):
        value, weight, flag = cell(record, *windows[window])
        ms.putcell("DATA", i, value)
        ms.putcell("FLAG", i, flag)
        ms.putcell("WEIGHT", i, weight[0])
        if spectrum is True or (spectrum == "some" and record[1] == 0):
            ms.putcell("WEIGHT_SPECTRUM", i, weight)
    fill_subtables(name, windows, **table)
    return ms


def fill_subtables(name, windows, frame="J2000"):
    from casacore import tables

    def fill(part, rows):
        with tables.table(f"{name}/{part}", readonly=False, ack=False) as table:
            table.addrows(len(rows))
            for i, row in enumerate(rows):
                for column, value in row.items():
                    table.putcell(column, i, value)
            if part == "FIELD":
                table.putcolkeyword("PHASE_DIR", "MEASINFO", {"type": "direction", "Ref": frame})

    centre = np.array([[RA - 2 * np.pi, DEC]])
    fill("FIELD", [{"NAME": "target", "PHASE_DIR": centre, "DELAY_DIR": centre + 0.01}])
    fill("ANTENNA", [{"NAME": f"dish{i}", "DISH_DIAMETER": 6.0} for i in range(5)])
    fill("OBSERVATION", [{"TELESCOPE_NAME": "TEST"}])
    fill("SPECTRAL_WINDOW", [{"CHAN_FREQ": f, "CHAN_WIDTH": np.gradient(f)} for f, _ in windows])
    fill("POLARIZATION", [{"CORR_TYPE": np.array(c, "i4")} for _, c in windows])
    ids = [{"SPECTRAL_WINDOW_ID": i, "POLARIZATION_ID": i} for i in range(len(windows))]
    fill("DATA_DESCRIPTION", ids)


def write_dysco(name):
    from casacore import tables

    with write_ms(name, [(band(100, 7), FULL)]) as ms:
        data = ms.getcol("DATA")
        ms.removecols("DATA")
        column = tables.makearrcoldesc("DATA", 0j, shape=[7, 4], options=5, valuetype="complex")
        spec = {"dataBitCount": 16, "weightBitCount": 12, "distribution": "Uniform"}
        spec |= {"normalization": "Row", "studentTNu": 0.0, "distributionTruncation": 2.5}
        ms.addcols(column, {"TYPE": "DyscoStMan", "NAME": "dysco", "SPEC": spec})
        ms.putcol("DATA", data)


def measurement_sets():
    from casacore import tables

    three = [(band(100 + 10 * w, 7), FULL) for w in range(3)]
    for order in "time", "baseline", "window", "shuffled", "gaps":
        write_ms(f"{order}.ms", three, order, "TiledColumnStMan", [4, 7, 9]).close()
    write_ms("split-tiles.ms", three, "baseline", "TiledColumnStMan", [3, 2, 5]).close()
    mixed = [(band(150, 5, -1), (12, 10, 9)), (band(200, 9), (5,)), (band(200, 9), (8,))]
    write_ms("mixed-tiled.ms", mixed, "baseline", "TiledShapeStMan", [1, 4, 3]).close()
    write_ms("mixed-standard.ms", mixed).close()
    # Here a step of five channels keeps a row's weights alike.
    even = [(band(100, 4, 5), XX_YY), (band(200, 4, 5), XX_YY)]
    write_ms("row-weights.ms", even, spectrum=False).close()
    write_ms(
        "some-spectra.ms", even, manager="TiledShapeStMan", tile=[2, 4, 8], spectrum="some"
    ).close()
    write_ms("horizontal.ms", even, frame="AZEL").close()
    with write_ms("columns.ms", even, "window", "TiledColumnStMan", [2, 4, 8]) as ms:
        for name, shape in ("CORRECTED_DATA", []), ("MODEL_DATA", [3, 2]):
            ms.addcols(tables.makearrcoldesc(name, 0j, ndim=2, shape=shape, valuetype="complex"))
        ms.putcol("CORRECTED_DATA", ms.getcol("DATA", 0, 40), 0, 40)
    write_dysco("dysco.ms")
    with tables.table("columns.ms", ack=False) as ms:
        ms.sort("ANTENNA2").rename("reference.ms")


def fits_header(cards):
    from astropy.io import fits

    return fits.Header(list(cards.items())).tostring().encode()


def write_uvfits(name, bands, rows, corrs=(9, 12), dtype=">f4", swap=False, tables=(), **cards):
    """`bands` is [set-up][IF]. Later time steps take later set-ups and sources."""
    from astropy.io import fits

    first, integers = bands[0][0], dtype[1] == "i"
    scale, groups = 2.0**-20 if integers else 1.0, []
    for t, a, b in rows:
        baseline = 256 * (a + 1) + b + 1.01 if b < 255 else 2048 * (a + 1) + b + 1 + 65536
        day = (START + t) / 86400 % 1
        coarse = np.float32(day)
        dates = [0, day * 2**30] if integers else [coarse, day - coarse]
        cells = [cell((t, a, b), freq, corrs) for freq in bands[t % len(bands)]]
        data = np.array([np.stack([v.real, v.imag, np.where(f, -w, w)], -1) for v, w, f in cells])
        data = data.transpose(1, 2, 0, 3) if swap else data
        head = [
            *uvw_of(t, a, b),
            baseline,
            *dates,
            7 - 4 * (t % 2 if tables else 0),
            t % len(bands) + 1,
        ]
        numbers = np.r_[head, data.ravel() / scale]
        groups.append(np.rint(numbers) if integers else numbers)
    codes = [FITS_CODE[c] for c in corrs]
    step = first[1] - first[0]
    axes = [("STOKES", len(corrs), codes[0], -1), ("FREQ", len(first), first[1], step)]
    axes.insert(0 if swap else 2, ("IF", len(bands[0]), 1, 1))
    axes = [
        ("COMPLEX", 3, 1, 1),
        *axes,
        ("RA", 1, np.degrees(RA), 1),
        ("DEC", 1, np.degrees(DEC), 1),
    ]
    bits = 8 * int(dtype[2]) * (1 if integers else -1)
    header = {"SIMPLE": True, "BITPIX": bits, "NAXIS": 7, "NAXIS1": 0}
    header |= {f"NAXIS{i}": axis[1] for i, axis in enumerate(axes, 2)}
    header |= {"EXTEND": True, "GROUPS": True, "PCOUNT": 8, "GCOUNT": len(rows), "BSCALE": scale}
    for i, (kind, _, value, delta) in enumerate(axes, 2):
        header |= {f"CTYPE{i}": kind, f"CRVAL{i}": value, f"CDELT{i}": delta}
        header[f"CRPIX{i}"] = 2 if kind == "FREQ" else 1
    names = "UU---SIN", "VV--", "WW", "BASELINE", "DATE", "DATE", "SOURCE", "FREQSEL"
    header |= {f"PTYPE{i}": kind for i, kind in enumerate(names, 1)}
    header |= {f"PSCAL{i}": 1 / C for i in (1, 2, 3)}
    header |= {"PZERO5": START // 86400 + 2400000.5, "PSCAL6": 2.0**-30 if integers else 1}
    header |= {"OBJECT": "target", "TELESCOP": "TEST", "EPOCH": 2000.0, **cards}
    body = np.array(groups).astype(dtype).tobytes()
    with open(name, "wb") as file:
        file.write(fits_header(header) + body + bytes(-len(body) % 2880))
        if len(bands[0]) > 1 or len(bands) > 1:
            offsets = [[f[1] - first[1] for f in setup] for setup in bands]
            widths = [[f[1] - f[0] for f in setup] for setup in bands]
            columns = {"FRQSEL": np.arange(len(bands)) + 1, "IF FREQ": offsets, "CH WIDTH": widths}
            tables = [("AIPS FQ", columns), *tables]
        for title, columns in tables:
            arrays = {key: np.array(value) for key, value in columns.items()}
            layout = [(key, value.dtype, value.shape[1:]) for key, value in arrays.items()]
            table = np.rec.fromarrays(list(arrays.values()), dtype=layout)
            file.write(table_bytes(fits.BinTableHDU(table, name=title)))


def table_bytes(table):
    import io

    from astropy.io import fits

    buffer = io.BytesIO()
    fits.HDUList([fits.PrimaryHDU(), table]).writeto(buffer)
    return buffer.getvalue()[2880:]


def uvfits_files():
    one, two = [[band(100, 3)]], [[band(100, 3), band(120, 3, -2)]]
    write_uvfits("plain.uvfits", one, records())
    write_uvfits("ifs.uvfits", two, records(), corrs=(5, 8, 6, 7), EQUINOX="J2000")
    write_uvfits("axes.uvfits", two, records(), dtype=">f8", swap=True)
    write_uvfits("integers.uvfits", two, records(), dtype=">i4")
    write_uvfits("cards.uvfits", two, records(), CTYPE5="", CTYPE4="freq-lsr", CDELT4="1.0D6")
    write_uvfits("encodings.uvfits", one, records((0, 254, 255, 299)), dtype=">f8")
    sources = {"ID. NO.": [7, 3], "SOURCE": [b"target", b"other"], "EPOCH": [2000.0, 2000.0]}
    sources |= {"RAEPO": [np.degrees(RA), 10.0], "DECEPO": [np.degrees(DEC), 20.0]}
    antennas = {"NOSTA": [2, 5], "ANNAME": [b"two", b"five"], "DIAMETER": [25.0, 12.0]}
    parts = [("AIPS SU", sources), ("AIPS AN", antennas), ("AIPS FG", {"SOURCE": [1]})]
    write_uvfits("sources.uvfits", [*two, [band(300, 3), band(310, 3)]], records(), tables=parts)
    lone = [("AIPS SU", {key: value[:1] for key, value in sources.items()})]
    write_uvfits("pointed.uvfits", one, records(times=1), tables=lone, OBSRA=230.0, OBSDEC=-29.0)
    write_uvfits("b1900.uvfits", one, records(), EPOCH=1900.0)
    write_uvfits("ncp.uvfits", one, records(), PTYPE1="UU---NCP")
    write_uvfits("claims.uvfits", one, records(), GCOUNT=2000000000)
    write_uvfits("scale.uvfits", one, records(), PSCAL2="one")


SITE = {"latitude": 37.0, "longitude": -118.0, "altitude": 1200.0}
POSITIONS = np.random.default_rng(3).normal(size=(5, 3)) * 60
NUMBERS = np.array([40, 7, 300, 2, 11])


def write_uvh5(name, freq, header, old=False, data=None, dtype="c8", corrs=XX_YY):
    import h5py

    rows = records()
    t, a, b = np.array(rows).T
    value, weight, flag = map(np.array, zip(*(cell(row, freq, corrs) for row in rows), strict=True))
    value = value.conj() if data is None else data
    if dtype == "i4":
        value = np.rec.fromarrays(
            [value.real * 2**20, value.imag * 2**20], [("r", "i4"), ("i", "i4")]
        )
    arrays = {"visdata": value, "flags": flag, "nsamples": weight.astype("f4")}
    header = {
        **SITE,
        "telescope_name": np.bytes_("TEST") if old else "TEST",
        "antenna_numbers": NUMBERS,
        "antenna_names": np.array([f"dish{i}" for i in range(5)], "S"),
        "antenna_positions": POSITIONS,
        "ant_1_array": NUMBERS[a],
        "ant_2_array": NUMBERS[b],
        "time_array": (START + t) / 86400 + 2400000.5,
        "uvw_array": [-uvw_of(*row) for row in rows],
        "freq_array": freq[None] if old else freq,
        "channel_width": 1e6 if old else np.full(len(freq), 1e6),
        "polarization_array": [FITS_CODE[corr] for corr in corrs],
        **header,
    }
    with h5py.File(name, "w") as file:
        for key, item in header.items():
            file[f"Header/{key}"] = item
        for key, item in arrays.items():
            item = item.astype(dtype) if key == "visdata" and dtype != "i4" else item
            file.create_dataset(
                f"Data/{key}", data=item[:, None] if old else item, compression="lzf"
            )


def drifting(name, freq, dec, header, positions=POSITIONS):
    """A source two degrees from where the array points, as astropy sees it."""
    from astropy import units
    from astropy.coordinates import EarthLocation, HADec, SkyCoord
    from astropy.time import Time

    t, a, b = np.array(records()).T
    site = EarthLocation.from_geodetic(SITE["longitude"], SITE["latitude"], SITE["altitude"])
    times = Time((START + 200 * np.arange(4)) / 86400, format="mjd")
    source = SkyCoord(2.33, dec + 0.03, unit="rad")
    seen = source.transform_to(HADec(obstime=times, location=site))
    turn = np.radians(SITE["longitude"])

    def toward(hour_angle, declination):
        east = turn - hour_angle
        return np.array(
            [
                np.cos(declination) * np.cos(east),
                np.cos(declination) * np.sin(east),
                np.sin(declination) + 0 * east,
            ]
        ).T

    baselines = POSITIONS[b] - POSITIONS[a]
    axes = [toward(-np.pi / 2, 0.0), toward(0.0, dec + np.pi / 2), toward(0.0, dec)]
    uvw = baselines @ np.array(axes).T
    path = (baselines * toward(seen.ha.to_value(units.rad), seen.dec.rad)[t]).sum(axis=1)
    path -= uvw[:, 2] if any("ha_phase" in key or "cat_lon" in key for key in header) else 0
    data = np.exp(2j * np.pi * path[:, None, None] * freq[:, None] / C) * np.ones(2)
    lst = times.sidereal_time("apparent", site.lon).rad[t]
    header = {**header, "time_array": times.jd[t], "lst_array": lst, "uvw_array": uvw}
    write_uvh5(name, freq, {**header, "antenna_positions": positions}, old=True, data=data)


def uvh5_files():
    from astropy.utils import data, iers

    iers.conf.auto_download = data.conf.allow_internet = False
    freq = np.r_[band(100, 20), band(160, 12, -1)]
    phased = {"phase_type": np.bytes_("phased"), "phase_center_ra": RA, "phase_center_dec": DEC}
    phased |= {"object_name": "target", "phase_center_frame": "icrs"}
    write_uvh5("old.uvh5", freq, phased, old=True, dtype="c16")
    write_uvh5("integers.uvh5", freq, phased, dtype="i4")
    write_uvh5("gcrs.uvh5", freq, {**phased, "phase_center_frame": "gcrs"})
    write_uvh5("short.uvh5", freq, {**phased, "time_array": [2457200.5]})
    ids = {
        "phase_center_id_array": np.repeat([2, 10], 20),
        "flex_spw_id_array": np.repeat([4, 1], [20, 12]),
    }
    entry = {"cat_type": "sidereal", "cat_frame": "icrs", "cat_lon": RA, "cat_lat": DEC}
    groups, texts = dict(ids), dict(ids)
    for number, title in (2, "target"), (10, "other"):
        items = {**entry, "cat_name": title}.items()
        groups |= {f"phase_center_catalog/{number}/{key}": value for key, value in items}
        texts[f"phase_center_catalog/{title}"] = np.bytes_(
            str({**entry, "cat_id": number}).replace("'", '"')
        )
    write_uvh5("catalogue.uvh5", freq, groups)
    write_uvh5("json.uvh5", freq, texts)

    zenith, drift = np.radians(SITE["latitude"]), {"phase_type": "drift"}
    drifting("zenith.uvh5", freq, zenith, drift)
    drifting("no-positions.uvh5", freq, zenith, drift, positions=POSITIONS * 0)
    meridian = {"extra_keywords/phase_center_dec": 0.3, "extra_keywords/ha_phase_center": 0.0}
    drifting("meridian.uvh5", freq, 0.3, drift | meridian)
    scan = {"cat_type": "driftscan", "cat_lon": np.pi, "cat_lat": np.pi / 2 - zenith + 0.3}
    drifting(
        "driftscan.uvh5", freq, 0.3, {f"phase_center_catalog/0/{k}": v for k, v in scan.items()}
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.chdir(sys.argv[2])
    {"ms": measurement_sets, "uvfits": uvfits_files, "uvh5": uvh5_files}[sys.argv[1]]()
