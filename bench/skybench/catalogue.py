"""A source list into the model column, beside WSClean's -predict of the same sky from an image."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from casacore import tables

from .observations import SKYWEFT, WSCLEAN, Observation, quoted, run, seconds_by_span, simulated
from .problem import ARCSECOND, Floats, Problem, relative_error
from .results import Race, Timing

SOURCES = 50
TILE = Observation("catalogue", 4800, 3, 0)  # 4560 baselines, 3 times, 768 channels: 10.5 M samples


def write_sky(observation: Observation, path: Path, prefix: Path) -> Floats:
    """Flat spectra at the centres of pixels, so that the list and the image are the same sky."""
    with tables.table(f"{path}/FIELD", ack=False) as table:
        ra, dec = np.degrees(table.getcol("PHASE_DIR")[0, 0])
    size, scale = observation.size, observation.scale / 3600
    wcs = WCS(naxis=4)
    wcs.wcs.ctype = ["RA---SIN", "DEC--SIN", "FREQ", "STOKES"]
    wcs.wcs.crval = [ra % 360, dec, 1.4e9, 1]
    wcs.wcs.cdelt = [-scale, scale, 2e8, 1]
    wcs.wcs.crpix = [size // 2 + 1, size // 2 + 1, 1, 1]
    random = np.random.default_rng(3)
    y, x = np.divmod(random.choice(size**2, SOURCES, replace=False), size)
    model = np.zeros((size, size), np.float32)
    model[y, x] = random.uniform(0.1, 1, SOURCES)
    fits.writeto(f"{prefix}-model.fits", model[None, None], wcs.to_header(), overwrite=True)
    sources = zip(*wcs.celestial.wcs_pix2world(x, y, 0), model[y, x], strict=True)
    lines = [f"s{k},{a:.13f},{d:.13f},{flux:.9f},0\n" for k, (a, d, flux) in enumerate(sources)]
    heading = "name,ra_deg,dec_deg,flux_jy,spectral_index\n"
    Path(f"{prefix}.csv").write_text(heading + "".join(lines))
    return model


def column_error(observation: Observation, path: Path, model: Floats) -> float:
    """In some hundreds of rows of each window."""
    with tables.table(f"{path}/SPECTRAL_WINDOW", ack=False) as table:
        frequencies = table.getcol("CHAN_FREQ")
    pixel = observation.scale * ARCSECOND
    found, truth = [], []
    with tables.table(str(path), ack=False) as table:
        for window, channels in enumerate(frequencies):
            with table.query(f"DATA_DESC_ID == {window}") as rows:
                uvw, values = rows.getcol("UVW"), rows.getcol("MODEL_DATA")[..., 0]
            problem = Problem(uvw, channels, values, values.real, observation.size, pixel)
            probes = np.arange(0, len(uvw), 1 + len(uvw) // 500)
            found.append(values[probes])
            truth.append(problem.direct_predict(model, probes))
    return relative_error(np.array(found), np.array(truth))


def our_compute_seconds(command: str, trace: Path) -> float:
    """All but opening the set and writing the column."""
    run(f"{command} -trace {quoted(trace)}")
    spans = seconds_by_span(trace)
    return spans["read coordinates"] + spans["sum sources"]


def peer_compute_seconds(command: str) -> float:
    """WSClean's own timer: without reordering, but with writing to its scratch file."""
    log = subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout
    hours, minutes, seconds = re.findall(r"prediction: (\d+):(\d+):([\d.]+)", log)[-1]
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds)


def measure(folder: Path, threads: int, observation: Observation = TILE) -> Iterator[Race]:
    original, prefix = simulated(observation.name, folder), folder / f"{observation.name}-sky"
    path = folder / f"{observation.name}-copy.ms"
    model = write_sky(observation, original, prefix)
    ours = f"{quoted(SKYWEFT)} -j {threads} -predict-sources {quoted(prefix)}.csv {quoted(path)}"
    peer = f"{WSCLEAN} -j {threads} -predict -name {quoted(prefix)} {quoted(path)}"
    new, existing, compute = [], [], []
    for name, command in ("skyweft", ours), ("WSClean", peer):
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(original, path)  # which also puts it in the page cache
        costs = run(command), run(command)
        error = column_error(observation, path, model)
        new.append(Timing(name, costs[0][0], error, costs[0][1]))
        existing.append(Timing(name, costs[1][0], error, costs[1][1]))
        if command == ours:
            seconds = our_compute_seconds(command, folder / "trace.json")
        else:
            seconds = peer_compute_seconds(command)
        compute.append(Timing(name, seconds, error))
    shutil.rmtree(path)
    yield Race(f"{SOURCES} sources, compute", *compute)
    yield Race(f"{SOURCES} sources, whole job with a new column", *new)
    yield Race(f"{SOURCES} sources, whole job with an existing column", *existing)
