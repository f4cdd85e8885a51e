"""Facets and their solutions."""

import os
from pathlib import Path

import h5py
import numpy as np
from ms_sets import finish, get, run, run_cases, start
from scene import (
    CLEAN,
    CORNERS,
    FRAME,
    FREQ,
    RANDOM,
    SIGHTS,
    SIZE,
    STATIONS,
    TIMES,
    card,
    draw,
    error,
    facet_of,
    fringe,
    image,
    mean,
    observe,
    position,
    power,
    product,
    through,
    write_like,
    write_regions,
    write_set,
)

SKY = [(12, 20, [3, 0.6, -0.3, 0.2]), (22, 47, [1, 0, 0.2, 0]), (52, 40, [2, -0.5, 0.4, -0.1])]
PLAIN = [(x, y, [fluxes[0], 0, 0, 0]) for x, y, fluxes in SKY]
# One machine stands in for a cluster. Open MPI leaks.
RANKS = (
    f"env ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0 mpirun -n 2"
    " --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca btl self,vader"
    " --mca pml ob1 --mca plm_rsh_agent false"
)
ELEMENTS = {1: [0], 2: [0, 3], 4: [0, 1, 2, 3]}


class _Solutions:
    """Each holds for two times and three channels. The file has the directions backwards."""

    def __init__(self, feeds, names=STATIONS, late=0.0, frequencies=1.0):
        shape = (len(TIMES) // 2, 2, STATIONS, 2, feeds)
        sizes = RANDOM.uniform(0.8, 1.3, shape) * np.array([1, 0.2, 0.1, 0.8])[ELEMENTS[feeds]]
        gains = sizes * np.exp(1j * RANDOM.normal(0, 0.5, shape))
        full = np.zeros((*shape[:4], 4), complex)
        full[..., ELEMENTS[max(2, feeds)]] = gains
        full[:, :, names:] = [1, 0, 0, 1]
        self.jones = (
            full.repeat(2, 0)
            .repeat(3, 1)
            .transpose(3, 0, 2, 1, 4)
            .reshape(2, len(TIMES), STATIONS, -1, 2, 2)
        )
        axes = {
            "time": TIMES.reshape(-1, 2).mean(1) + late,
            "freq": FREQ.reshape(2, -1).mean(1) * frequencies,
            "ant": np.bytes_([f"S{s}" for s in range(names)]),
            "dir": np.bytes_(["[b]", "[a]"]),
            "pol": np.bytes_(["XX", "XY", "YX", "YY"])[ELEMENTS[feeds]],
        }
        with h5py.File("s.h5", "w") as file:
            sources = [(b"[a]", position(*SIGHTS[0])), (b"[b]", position(*SIGHTS[1]))]
            file["sol000/source"] = np.array(sources, [("name", "S8"), ("dir", "f4", 2)])
            for kind, values in ("amplitude", abs(gains)), ("phase", np.angle(gains)):
                table = file.create_group(f"sol000/{kind}000")
                table.attrs["TITLE"] = np.bytes_(kind)
                table.update(
                    axes
                    | {
                        "val": values[:, :, :names, ::-1],
                        "weight": np.ones_like(values[:, :, :names]),
                    }
                )
                table["val"].attrs["AXES"] = np.bytes_(",".join(axes))
        self.flags = f"{write_regions()} -apply-facet-solutions s.h5 amplitude000,phase000"

    def at(self, x, y):
        return self.jones[facet_of(x, y)]

    def dirty(self, data, x, y):
        adjoint = (through(self.at(x, y), np.eye(2)).conj() * data).sum(axis=(-2, -1)) / 2
        return mean(adjoint * fringe(x, y).conj()) / np.sqrt(power(self.at(x, y)))


def _at_sources(name):
    return [product(name)[y, x] for x, y, _ in SKY]


def images_and_predictions_are_the_direct_sums():
    pixels = RANDOM.integers(0, SIZE, (40, 2))
    for feeds, flags in (
        (1, "-scalar-visibilities"),
        (2, "-diagonal-visibilities"),
        (2, ""),
        (4, ""),
    ):
        gains = _Solutions(feeds)
        data = observe(SKY, gains.at)
        image(f"{gains.flags} {flags} -feather-size 0 {write_set('a.ms', data)}")
        assert (
            error(
                product("dirty")[pixels[:, 1], pixels[:, 0]],
                [gains.dirty(data, *at) for at in pixels],
            )
            < 1e-4
        )
        assert (
            error(_at_sources("beam"), [np.sqrt(power(gains.at(x, y))) for x, y, _ in SKY]) < 1e-5
        )
        write_like("p-model-pb.fits", draw(SKY))
        run(f"-predict -name p {gains.flags} {flags} a.ms")
        assert error(get("a.ms"), observe(PLAIN, gains.at)) < 1e-4, feeds


def cleaning_finds_every_stokes_parameter_and_fills_the_column():
    gains = _Solutions(4)
    data = observe(SKY, gains.at)
    image(
        f"{gains.flags} -pol iquv -join-polarizations {CLEAN} -update-model-required"
        f" -threshold 1e-3 {write_set('a.ms', data)}"
    )
    for p, name in enumerate("IQUV"):
        assert np.allclose(
            _at_sources(f"{name}-image-pb"), [fluxes[p] for *_, fluxes in SKY], atol=0.01
        ), name
    assert error(get("a.ms"), data) < 3e-3
    image(f"{gains.flags} -pol iquv {CLEAN} a.ms", "give -join-polarizations", status=2)


def ranks_and_other_backends_give_the_same_residual():
    gains = _Solutions(2)
    job = f"{FRAME} {gains.flags} {CLEAN} -nmiter 2 -channels-out 2 -join-channels"
    job += f" -dd-psf-grid 2 1 {write_set('a.ms', observe(PLAIN, gains.at))}"
    run(job)
    wanted = product("MFS-residual"), product("d0001-0001-psf")
    for flags, before in ("-mpi -j 1", RANKS.split()), ("-backend opencl", []):
        Path("p-d0001-0001-psf.fits").unlink()
        finish(start(f"{job} {flags}", before))
        assert abs(product("MFS-residual") - wanted[0]).max() < 3e-3, flags
        assert error(product("d0001-0001-psf"), wanted[1]) < 3e-4, flags


def without_gains_feathered_facets_are_the_plain_image():
    image(write_set("a.ms", observe(SKY)))
    wanted = product("dirty")
    image(f"{write_regions()} -feather-size 5 a.ms")
    assert error(product("dirty"), wanted) < 2e-4


def each_box_has_the_psf_of_its_middle():
    gains = _Solutions(2)
    write_set("a.ms", observe(SKY))
    for flags, jones in ("", None), (gains.flags, gains.at(48, 16)):
        image(f"-make-psf-only -dd-psf-grid 2 2 {flags} a.ms")
        powers = (
            (abs(through(jones, np.eye(2))) ** 2).sum(axis=(-2, -1))
            if flags
            else np.ones(fringe(0, 0).shape)
        )
        wanted = [
            mean(powers * fringe(48, 16) / fringe(32 + x, 20)) / mean(powers) for x in range(32)
        ]
        assert error(product("d0001-psf")[20], wanted) < 2e-4
        assert (card("d0001-psf", "CRPIX1"), card("d0001-psf", "CRPIX2")) == (1, 33)
    image("-make-psf-only -dd-psf-grid 20 1 a.ms", "under 8 pixels", status=2)


def doubtful_solutions_are_named():
    gains = _Solutions(2, names=STATIONS - 1)
    data = observe(SKY, gains.at)
    image(f"{gains.flags} {write_set('a.ms', data)}", "no solutions for 1", f"S{STATIONS - 1}")
    assert error(_at_sources("dirty"), [gains.dirty(data, x, y) for x, y, _ in SKY]) < 1e-4
    image(f"{_Solutions(1, late=86400).flags} a.ms", "s.h5", "axis 'time'")
    image(f"{_Solutions(1, frequencies=2).flags} a.ms", "s.h5", "axis 'freq'", status=1)
    gains = _Solutions(1)
    Path("f.reg").write_text("image\npolygon(0,0,99,0,99,99,0,99)\n")
    image(f"{gains.flags} a.ms", "s.h5", "axis 'dir' has 2 directions, for 1", status=1)
    image(f"{gains.flags} -no-solution-directions-check a.ms")


def regions_are_read_as_people_write_them():
    gains = _Solutions(1)
    image(f"{gains.flags} {write_set('a.ms', observe(SKY, gains.at))}")
    wanted = product("beam")
    lines = [
        f"Image; POLYGON {' '.join(f'{n + 1:e}' for at in own for n in at)} # text={{a;b}}"
        for own in CORNERS
    ]
    Path("f.reg").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    image(f"{gains.flags} a.ms")
    assert np.array_equal(product("beam"), wanted)
    for text, cause in (
        ("fk5\ncircle(57,51,1)", "'circle'"),
        ("\npolygon(57,51,58,51)", "three vertices"),
        ("\npoint(57,51)", "polygon just before"),
        ("\npolygon(57,51,58,51,58)", "no second"),
        ("\npolygon(57,51,58,51,237,-51)", "90 degrees"),
    ):
        Path("f.reg").write_text(text)
        image("-facet-regions f.reg a.ms", "f.reg", "line 2", cause, status=1)


if __name__ == "__main__":
    run_cases(globals())
