"""Fields that change what a file's numbers mean: meaning.py FOLDER.

Images are held to a direct sum over the samples' pattern, at directions that astropy converts.
"""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import samples
from astropy import units
from astropy.coordinates import FK4, FK5, Galactic, SkyCoord
from astropy.io import fits
from astropy.time import Time
from casacore import tables
from samples import DEC, FULL, RA, START, XX_YY, C, band, cell, records, uvw_of

FREQ = band(100, 3)
RR, LL, XX, XY, YX, YY = 5, 8, 9, 10, 11, 12
FITS_ORDER = XX, YY, XY, YX
J2000 = FK5()
SIDEREAL = {"cat_type": "sidereal", "cat_frame": "icrs", "cat_lon": RA, "cat_lat": DEC}


def run(arguments, status=0):
    """Returns what it said on standard error."""
    job = "skyweft -j 1 -backend cpu -quiet -name p -size 32 16 -scale 0.002rad -weight natural"
    done = subprocess.run(f"{job} {arguments}".split(), capture_output=True, text=True)
    assert done.returncode == status, (arguments, done.stderr)
    return done.stderr


def direct(header, mix, freq=FREQ, frame=J2000, centre=(RA, DEC), rows=None, scale=1, worth=None):
    """`mix` has each correlation's part in the polarisation, and `worth` scales a row's weight."""
    y, x = np.indices((header["NAXIS2"], header["NAXIS1"]))
    east, north = 0.002 * (header["CRPIX1"] - 1 - x), 0.002 * (y + 1 - header["CRPIX2"])
    offset = np.arctan2(east, north), np.arcsin(np.hypot(east, north))
    middle = SkyCoord(header["CRVAL1"], header["CRVAL2"], unit="deg", frame=J2000)
    pixels = middle.directional_offset_by(*(offset * units.rad))
    pixels = pixels.transform_to(frame, merge_attributes=False)
    origin = SkyCoord(*centre, unit="rad", frame=frame)
    angle, apart = origin.position_angle(pixels).rad, origin.separation(pixels).rad
    lmn = np.stack([*np.sin(apart) * [np.sin(angle), np.cos(angle)], np.cos(apart) - 1])
    assert apart.min() < 1e-7
    total = weights = 0
    for row in rows or records():
        value, weight, flag = cell(row, freq, list(mix))
        weight = weight.min(axis=1) * ~flag.any(axis=1) * (worth(*row) if worth else 1)
        phase = np.tensordot(uvw_of(*row), lmn, 1)[..., None] * freq / C
        value = scale * (value @ list(mix.values()))
        total += (np.exp(-2j * np.pi * phase) @ (weight * value)).real
        weights += weight.sum()
    return total / weights


def compare(mix=None, product="dirty", **truth):
    found, header = fits.getdata(f"p-{product}.fits", header=True, memmap=False)
    wanted = direct(header, mix or {XX: 0.5, YY: 0.5}, **truth)
    error = np.linalg.norm(found.squeeze() - wanted) / np.linalg.norm(wanted)
    assert error < 2e-4, (mix, product, error)
    return header


def check(arguments, mix=None, **truth):
    """The image is right, and draws no warning."""
    assert run(arguments) == "", arguments
    return compare(mix, **truth)


def assert_says(text, *words):
    for word in words:
        assert text.count(word) == 1, (word, text)


def uvfits(corrs=XX_YY, bands=((FREQ,),), **more):
    samples.write_uvfits("a.uvfits", bands, records(), corrs, **more)
    return "a.uvfits"


def uvh5(entry=None, freq=FREQ, name="a.uvh5", corrs=XX_YY, **header):
    catalogue = {f"phase_center_catalog/0/{k}": v for k, v in (SIDEREAL | (entry or {})).items()}
    samples.write_uvh5(name, freq, catalogue | header, corrs=corrs)
    return name


def source_table(**columns):
    table = {"ID. NO.": [7, 3], "RAEPO": [np.degrees(RA)] * 2, "DECEPO": [np.degrees(DEC)] * 2}
    return "AIPS SU", table | columns


def antenna_table(x, y, mount=1, types=(b"X", b"Y")):
    columns = {"POLAA": x, "POLAB": y, "MNTSTA": mount, "POLTYA": types[0], "POLTYB": types[1]}
    return "AIPS AN", {key: np.broadcast_to(value, 5) for key, value in columns.items()}


def with_tables(*parts, **more):
    return uvfits(tables=[source_table(), *parts], **more) + " -field all"


def frames():
    today = Time(START / 86400, format="mjd")
    check(uvfits(EPOCH=1950.0), frame=FK4())
    check(uvfits(EPOCH="B1950", TELESCOP="VLA"), frame=FK4(obstime="B1979.9"))
    check(uvfits(EQUINOX=1975.0, RADESYS="fk5"), frame=FK5(equinox="J1975"))
    check(uvfits(CTYPE6="GLON-SIN", CTYPE7="GLAT-SIN"), frame=Galactic())
    check(uvfits(tables=[source_table(EPOCH=[1950.0] * 2)]) + " -field all", frame=FK4())
    check(uvh5({"cat_frame": "fk4", "cat_epoch": 1950.0}), frame=FK4(obstime=today))
    check(uvh5({"cat_frame": "fk5", "cat_epoch": 2015.5}), frame=FK5(equinox="J2015.5"))
    moved = np.add((RA, DEC), np.radians([900, -400]) * (today.jyear - 2000) / 3.6e6)
    check(uvh5({"cat_pm_ra": 900.0, "cat_pm_dec": -400.0}), centre=moved)
    assert_says(run(uvfits(RADESYS="gcrs"), 1), "frame gcrs")
    assert_says(run(uvh5({"cat_type": "ephem"}), 1), "'ephem'")


def units_of_flux():
    assert check(uvfits(BUNIT="UNCALIB"))["BUNIT"] == "JY/BEAM"
    check(uvfits(BUNIT="mJy"), scale=1e-3)
    janskys = units.K.to("Jy/sr", 1, units.brightness_temperature(FREQ * units.Hz))
    check(uvh5(vis_units="K str"), scale=janskys)
    assert_says(run(uvfits(BUNIT="K")), "warning", "'K'")
    assert compare()["BUNIT"] == "K/BEAM"
    assert_says(run("a.uvh5 a.uvfits", 1), "'K'", "'K str'")
    assert_says(run(f"a.uvh5 {uvfits(BUNIT='UNCALIB')}"), "warning", "'UNCALIB'")


def check_stokes(arguments, x, y, factor=0.5):
    """Solves for the sky's coherency from that of two dipoles at these angles, in degrees."""
    to_sky = np.linalg.inv([[np.cos(angle), np.sin(angle)] for angle in np.radians([x, y])])
    said = run(f"-pol iquv {arguments}")
    stokes = {"I": [1, 0, 0, 1], "Q": [1, 0, 0, -1], "U": [0, 1, 1, 0], "V": [0, -1j, 1j, 0]}
    for name, parts in stokes.items():
        mix = zip(FULL, factor * np.array(parts) @ np.kron(to_sky, to_sky), strict=True)
        compare({corr: part for corr, part in mix if abs(part) > 1e-9}, f"{name}-dirty")
    return said


def feeds():
    def newer(x, y, names=(b"x", b"y"), **more):
        angles = np.radians(np.broadcast_to(np.transpose([x, y]), (5, 2)))
        return uvh5(corrs=FULL, feed_array=[names] * 5, feed_angle=angles, **more)

    def listed(*angles, **more):
        return with_tables(antenna_table(*angles), corrs=FITS_ORDER, **more)

    assert not check_stokes(uvh5(corrs=FULL, x_orientation="EAST", pol_convention="sum"), 90, 0, 1)
    assert not check_stokes(newer(0, 90, (b"y", b"x")), 90, 0)
    assert not check_stokes(listed(30.0, 120.0, POLCONV="sum"), 30, 120, 1)
    assert not check_stokes(listed(0.0, 90.0, 0, XORIENT="east"), 90, 0)
    assert_says(check_stokes(listed(45.0, 135.0, 0), 0, 90), "POLAA")
    differing = newer([0, 0, 10, 0, 0], [90, 90, 100, 90, 90])
    assert_says(run(f"-pol q {differing}"), "feed_angle")
    check(differing)
    check(f"-pol xx {uvfits(POLCONV='sum', XORIENT='east')}", {XX: 1})


def spectra():
    header = check(uvfits(SPECSYS="BARYCENT", RESTFREQ=1.01e8))
    assert (header["SPECSYS"], header["RESTFRQ"]) == ("BARYCENT", 1.01e8)
    header = check(uvfits(VELREF=257, CUNIT4="MHz", CRVAL4=101.0, CDELT4=1.0))
    assert header["SPECSYS"] == "LSRK" and "RESTFRQ" not in header
    assert_says(run(uvfits(VELREF=258, ALTRVAL=0.0, RESTFREQ=1e8)), "VELREF")
    assert compare()["SPECSYS"] == "TOPOCENT"
    os.rename(uvfits(SPECSYS="LSRK"), "b.uvfits")
    assert_says(run(f"b.uvfits {uvfits(SPECSYS='TOPOCENT')}"), "LSRK", "TOPOCENT")

    # The header is 2 MHz low, which the second source's offset puts right.
    sources = source_table(FREQOFF=[0.0, 2e6], RESTFREQ=[1e8, 1.02e8])
    odd = [row for row in records() if row[0] % 2]
    header = check(f"-field 1 {uvfits(tables=[sources], CRVAL4=99e6)}", rows=odd)
    assert (header["CRVAL3"], header["RESTFRQ"]) == (101e6, 1.02e8)


def coordinates_and_weights():
    names = {"PTYPE1": "UU-L-SIN", "PTYPE2": "VV-L-SIN", "PTYPE3": "WW-L-SIN"}
    check(uvfits(**names))
    total = check(uvfits(**names, **{f"PSCAL{i}": FREQ[1] / C for i in (1, 2, 3)}))["WSCIMGWG"]
    scaled = check(uvfits(HISTORY="AIPS WTSCAL = 2.50000000000E+00 / weights"))["WSCIMGWG"]
    assert np.isclose(scaled, 2.5 * total)
    check(uvh5(integration_time=[b - a for _, a, b in records()]), worth=lambda t, a, b: b - a)

    # An unphased file with the other antenna conjugated is the same data.
    samples.drifting("b.uvh5", FREQ, np.radians(37), {"phase_type": "drift"})
    run("b.uvh5")
    wanted = fits.getdata("p-dirty.fits", memmap=False)
    with h5py.File("b.uvh5", "r+") as file:
        file["Header/uvw_array"][:] = -file["Header/uvw_array"][:]
        file["Data/visdata"][:] = file["Data/visdata"][:].conj()
    assert_says(run("b.uvh5"), "uvw_array is opposite")
    assert np.abs(fits.getdata("p-dirty.fits") - wanted).max() < 1e-4


def cautions():
    unity = "AIPS CL", {"REAL1": [1.0, 1.0], "IMAG1": [0.0, 0.0]}
    check(with_tables(unity))
    solved = "AIPS CL", {"REAL1": [1.0, 1.0], "IMAG1": [0.0, 0.2]}
    others = [(f"AIPS {name}", {"TIME": [0.0]}) for name in ("FG", "SN", "BP", "PO")]
    parts = [source_table(PMRA=[0.0, 0.1]), unity, solved, *others]
    path = uvfits(tables=parts, CROTA7=10.0, POLCONV="odd", SPECSYS="MOON")
    said = run(f"{path} -field all")
    assert_says(said, "CL", "FG", "SN", "BP", "AIPS PO")
    assert_says(said, "CROTA7", "POLCONV", "MOON", "field 1: its proper motion")
    assert "proper" not in run(path)
    info = subprocess.run(["skyweft", "info", path], capture_output=True, text=True).stdout
    assert_says(info, "AIPS FG", "proper motion")

    header = {"eq_coeffs": np.full((5, 3), 2), "timesys": "TAI"}
    said = run(" ".join(uvh5({"cat_dist": 2.0}, name=name, **header) for name in "ab"))
    assert_says(said, "eq_coeffs", "TAI", "a and 1 more", "cat_dist")


def hands():
    def counts():
        return json.loads(Path("p-report.json").read_text())["samples"]

    # FLAG_ROW is set for station 4, and the second window lacks a row.
    rows = [row for row in records() if row[2] != 4]
    paired = [row for row in rows if row != (1, 0, 2)]
    samples.write_ms("two.ms", [(FREQ, (RR,)), (FREQ[::-1] + 1e-3, (LL,))], "gaps").close()
    check("two.ms -report", {RR: 0.5, LL: 0.5}, rows=paired)
    assert counts()["no_correlation"] == (~cell((1, 0, 2), FREQ, [RR])[2]).sum() > 0
    assert counts()["used"] + counts()["dropped"] == 3 * len(records())
    check("-pol rr two.ms", {RR: 1}, rows=rows)
    assert_says(run("-spws 0 two.ms", 1), "only RR")

    # The last window has no partner, and matters only if its channels are selected.
    windows = [(FREQ, (YX,)), (FREQ, (YY,)), (FREQ, (XX, XY)), (band(200, 3), (XX,))]
    samples.write_ms("split.ms", windows, "shuffled").close()
    assert not run("-pol iquv -channel-range 0 3 split.ms")
    compare({XY: -0.5j, YX: 0.5j}, "V-dirty", rows=rows)
    assert_says(run("split.ms"), "spectral window 3")
    compare(rows=rows)

    def check_model(wanted):
        with tables.table("split.ms", ack=False) as ms:
            for row, window in enumerate(ms.getcol("DATA_DESC_ID")):
                values = [wanted[corr] for corr in windows[window][1]]
                assert np.allclose(ms.getcell("MODEL_DATA", row), values, atol=1e-3), (row, window)

    Path("sky.csv").write_text(f"ra,dec,i,q,u,v\n{np.degrees(RA)},{np.degrees(DEC)},4,1,2,0.5\n")
    run("-predict-sources sky.csv split.ms")
    wanted = {XX: 5, XY: 2 + 0.5j, YX: 2 - 0.5j, YY: 3}
    check_model(wanted)
    run("-pol yy -niter 1 -mgain 0.8 -threshold 100 split.ms")
    check_model(wanted | {YY: 0})  # an empty model, which leaves the other hands' windows alone

    # spw_array lists the windows in another order than the channels have them.
    flexible = {"spw_array": [4, 9], "flex_spw_polarization_array": [-6, -5]}
    flexible |= {"flex_spw_id_array": np.repeat([9, 4], 3), "polarization_array": [0]}
    path = uvh5(**flexible)
    with h5py.File(path, "r+") as file:
        for key in "Data/visdata", "Data/flags", "Data/nsamples":
            file[key] = file.pop(key)[:].transpose(0, 2, 1).reshape(-1, 6, 1)
        for key in "Header/freq_array", "Header/channel_width":
            file[key] = np.tile(file.pop(key)[:], 2)
    check(f"-pol q {path}", {XX: 0.5, YY: -0.5})


if __name__ == "__main__":
    from astropy.utils import data, iers

    iers.conf.auto_download = data.conf.allow_internet = False
    warnings.simplefilter("ignore")
    os.chdir(sys.argv[1])
    for part in frames, units_of_flux, feeds, spectra, coordinates_and_weights, cautions, hands:
        part()
