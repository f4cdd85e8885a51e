"""A LOFAR-like clean through 25 facets with diagonal solutions, beside WSClean."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from casacore import tables
from numpy.typing import NDArray
from workday import DEEP

from . import briggs
from .jobs import product
from .observations import SKYWEFT, WSCLEAN, prepare, quoted, run
from .problem import ARCSECOND, Doubles, Indices, Problem, relative_error
from .results import Measure, Race, Timing

SIZE, SCALE, ACROSS, TIMES, STEP, CHANNELS, NOISE = 4096, 4, 5, 180, 16, 24, 0.5
STEPS_A_SOLUTION, CHANNELS_A_SOLUTION, CORE, REMOTE = 4, 6, 48, 14
ROBUST = -0.5
FRAME = f"-size {SIZE} {SIZE} -scale {SCALE}asec"
JOB = f"{FRAME} -weight briggs {ROBUST} {DEEP} -nmiter 3"
ARRAY = "-site 52.9deg 6.87deg -dish 31 -dec 50deg -band 142MHz 146.7MHz"
SAMPLES = f"-times {TIMES} -step {STEP} -channels {CHANNELS} -correlations 4 -weight-spread 0.5"

Gains = NDArray[np.complex128]  # [time][frequency][antenna][direction][feed]


@dataclass(frozen=True)
class Files:
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "lofar.ms"

    @property
    def flags(self) -> str:
        regions, solutions = (quoted(self.folder / name) for name in ("lofar.reg", "lofar.h5"))
        gains = f"-apply-facet-solutions {solutions} amplitude000,phase000 -diagonal-visibilities"
        return f"-facet-regions {regions} {gains} {quoted(self.data)}"


def corners() -> Doubles:
    """Of a grid of facets, in pixels, with the inner ones moved at random."""
    points = np.moveaxis(np.indices((ACROSS + 1, ACROSS + 1)), 0, -1) * (SIZE + 20.0) / ACROSS - 10
    points[1:-1, 1:-1] += np.random.default_rng(1).uniform(-150, 150, (ACROSS - 1, ACROSS - 1, 2))
    return np.asarray(points)


def polygons() -> Doubles:
    grid = corners()
    sides = [grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]]
    return np.asarray(np.stack(sides, 2).reshape(-1, 4, 2))


def gains() -> Gains:
    """Phases wander in time, and differ between facets by about a radian."""
    random = np.random.default_rng(2)
    shape = (
        TIMES // STEPS_A_SOLUTION,
        CHANNELS // CHANNELS_A_SOLUTION,
        CORE + REMOTE,
        ACROSS**2,
        2,
    )
    common = random.normal(0, 0.2, (shape[0], 1, *shape[2:4], 1)).cumsum(0)
    return np.asarray(
        np.exp(random.normal(0, 0.05, shape) + 1j * (common + random.normal(0, 0.05, shape)))
    )


def write_solutions(files: Files, directions: Doubles) -> None:
    with tables.table(str(files.data), ack=False) as table:
        times, frequencies = np.unique(table.getcol("TIME")), table.SPECTRAL_WINDOW[0]["CHAN_FREQ"]
        antennas = table.ANTENNA.getcol("NAME")
    names = np.array([f"[Patch_{d}]" for d in range(len(directions))], "S16")
    axes = {
        "time": times.reshape(-1, STEPS_A_SOLUTION).mean(1),
        "freq": frequencies.reshape(-1, CHANNELS_A_SOLUTION).mean(1),
        "ant": np.array(antennas, "S16"),
        "dir": names,
        "pol": np.array(["XX", "YY"], "S2"),
    }
    with h5py.File(files.folder / "lofar.h5", "w") as file:
        file["sol000/source"] = np.array(
            list(zip(names, directions, strict=True)), [("name", "S128"), ("dir", "f4", 2)]
        )
        for kind, values in ("amplitude", abs(gains())), ("phase", np.angle(gains())):
            group = file.create_group(f"sol000/{kind}000")
            group.attrs["TITLE"] = np.bytes_(kind)
            group.update(axes | {"val": values, "weight": np.ones_like(values)})
            group["val"].attrs["AXES"] = group["weight"].attrs["AXES"] = np.bytes_(",".join(axes))


def simulate(files: Files) -> None:
    """A dense core, and remote stations out to 25 km. The data are skyweft's prediction."""
    random, prefix = np.random.default_rng(3), files.folder / "lofar-sky"
    radii = np.r_[np.geomspace(60, 1800, CORE), np.geomspace(3e3, 25e3, REMOTE)]
    places = radii * np.exp(2.4j * np.arange(len(radii)))
    layout = files.folder / "lofar.csv"
    np.savetxt(layout, np.c_[places.real, places.imag, -(radii**2) / 12.7e6], delimiter=",")
    array = f"-layout {quoted(layout)} {ARRAY} {SAMPLES}"
    run(f"{quoted(SKYWEFT)} simulate {array} {quoted(files.data)}")
    run(f"{quoted(SKYWEFT)} -name {quoted(prefix)} {FRAME} {quoted(files.data)}")
    header = fits.getheader(f"{prefix}-dirty.fits")
    wcs = WCS(header, fix=False).celestial
    outlines = (
        ",".join(f"{angle:.8f}" for angle in wcs.wcs_pix2world(own, 0).ravel())
        for own in polygons()
    )
    (files.folder / "lofar.reg").write_text(
        "fk5\n" + "".join(f"polygon({line})\n" for line in outlines)
    )
    write_solutions(files, np.radians(wcs.wcs_pix2world(polygons().mean(1), 0)))
    sky, (x, y) = (
        np.zeros((1, 1, SIZE, SIZE), np.float32),
        random.integers(100, SIZE - 100, (2, 300)),
    )
    sky[0, 0, y, x] = 0.004 / np.linspace(0.003, 1, len(x))
    header["BUNIT"] = "JY/PIXEL"
    fits.writeto(f"{prefix}-model-pb.fits", sky, header, overwrite=True)
    run(f"{quoted(SKYWEFT)} -predict -name {quoted(prefix)} -wgridder-accuracy 1e-6 {files.flags}")
    with tables.table(str(files.data), readonly=False, ack=False) as table:
        data = table.getcol("MODEL_DATA")
        data += (
            NOISE * random.standard_normal((*data.shape, 2), np.float32).view(np.complex64)[..., 0]
        )
        table.putcol("DATA", data)


def direct_dirty(files: Files, facet: int, x: Indices, y: Indices) -> Doubles:
    with tables.table(str(files.data), ack=False) as table:
        uvw, first, second = map(table.getcol, ("UVW", "ANTENNA1", "ANTENNA2"))
        slots = np.unique(table.getcol("TIME"), return_inverse=True)[1] // STEPS_A_SOLUTION
        data, weights = (
            table.getcol("DATA")[..., ::3],
            table.getcol("WEIGHT_SPECTRUM")[..., ::3].min(-1),
        )
        problem = Problem(
            uvw, table.SPECTRAL_WINDOW[0]["CHAN_FREQ"], data, weights, SIZE, SCALE * ARCSECOND
        )
    problem = briggs.weighted(problem, ROBUST)
    own = gains()[:, :, :, facet].astype(np.complex64)
    product = (own[slots, :, first] * own[slots, :, second].conj()).repeat(CHANNELS_A_SOLUTION, 1)
    power = np.average((abs(product) ** 2).mean(-1), weights=problem.weights.astype(float))
    return np.asarray(
        replace(problem, values=(product.conj() * data).mean(-1)).direct_dirty(x, y)
        / np.sqrt(power)
    )


def measure(folder: Path, threads: int) -> Iterator[Race | Measure]:
    files = Files(folder)
    if not (folder / "lofar-sky-model-pb.fits").exists():
        simulate(files)
    offsets = np.random.default_rng(4).uniform(-150, 150, (12, 2))
    probes = {f: (polygons()[f].mean(0) + offsets).astype(np.int64).T for f in (0, 12, 23)}
    truth = np.array([direct_dirty(files, facet, *at) for facet, at in probes.items()])
    timings, noise = [], []
    for name, program in (
        ("skyweft", quoted(SKYWEFT)),
        ("WSClean", f"{WSCLEAN} -parallel-gridding {threads}"),
    ):
        prefix = folder / f"lofar-{name}"
        prepare(files.data)
        seconds, gigabytes = run(
            f"{program} -j {threads} -name {quoted(prefix)} {JOB} {files.flags}"
        )
        found = np.array([product(prefix, "dirty")[y, x] for x, y in probes.values()])
        timings.append(Timing(name, seconds, relative_error(found, truth), gigabytes))
        noise.append(float(product(prefix, "residual").std()))
    yield Race("25 facets, diagonal solutions", *timings)
    yield Measure("25 facets, residual RMS", noise[0] / noise[1], "of WSClean's")
