"""The beams of phased arrays, from each kind of table and from a plugin."""

from pathlib import Path

import erfa
import numpy as np
from casacore import tables
from ms_sets import C, edit, get, label, put, run, run_cases
from scene import (
    AXES,
    CLEAN,
    FREQ,
    GROUND,
    PLACES,
    RANDOM,
    SIGHTS,
    SIZE,
    STATIONS,
    TO_EARTH,
    WAVES,
    cosines,
    draw,
    error,
    facet_of,
    image,
    mean,
    observe,
    position,
    product,
    through,
    write_like,
    write_regions,
    write_set,
)

SKY = [(14, 30, [3, 0.6, -0.3, 0.2]), (50, 36, [2, -0.5, 0.4, -0.1]), (30, 5, [1, 0, 0, 0])]
OFFSETS = (
    RANDOM.normal(size=(STATIONS, 18, 3))
    * [6, 6, 0]
    * RANDOM.uniform(0.7, 1.5, (STATIONS, 1, 1))
    @ GROUND
)
BROKEN = RANDOM.random((STATIONS, 18, 2)) < 0.2
SQUARE = (
    np.array([[column - 1.5, 1.5 - row, 0] for row in range(4) for column in range(4)]) @ GROUND
)
DELAYS = np.array([0, 1, 2, 3, 1, 2, 32, 4, 2, 3, 4, 5, 3, 4, 5, 6])
TILE_CENTRE = 36, 20
UNCORRECTED = "not corrected for the element's beam"


def _add_table(name, part, **columns):
    described = [
        tables.makescacoldesc(c, v[0])
        if np.ndim(v) == 1
        else tables.makearrcoldesc(c, np.ravel(v)[0].item(), ndim=np.ndim(v) - 1)
        for c, v in columns.items()
    ]
    tables.table(f"{name}/{part}", tables.maketabdesc(described), ack=False).close()
    put(f"{name}/{part}", len(next(iter(columns.values()))), **columns)
    with edit(name) as table:
        table.putkeyword(part, f"Table: {Path(name).resolve()}/{part}")
    return name


def _lofar(data, **options):
    name, each = write_set("a.ms", data, "LOFAR", **options), np.ones((STATIONS, 1, 1))
    with edit(f"{name}/FIELD") as table:
        table.addcols(tables.makearrcoldesc("LOFAR_TILE_BEAM_DIR", 0.0, ndim=2))
    put(f"{name}/FIELD", LOFAR_TILE_BEAM_DIR=[[position(*TILE_CENTRE)]])
    return _add_table(
        name,
        "LOFAR_ANTENNA_FIELD",
        ANTENNA_ID=list(range(STATIONS))[::-1],
        POSITION=PLACES[::-1],
        COORDINATE_AXES=each * GROUND,
        ELEMENT_OFFSET=OFFSETS[::-1],
        ELEMENT_FLAG=BROKEN[::-1],
        TILE_ELEMENT_OFFSET=each * 1.25 * SQUARE,
    )


def _waves(offsets, away, delays=0):
    """[time][station][channel][element]."""
    paths = np.einsum("sei,ti->tse", offsets, TO_EARTH @ away) - delays
    return np.exp(2j * np.pi * paths[:, :, None] * FREQ[:, None] / C)


def _steered(x, y):
    waves = _waves(OFFSETS, (cosines(x, y) - [0, 0, 1]) @ AXES)
    return np.einsum("tsce,sef->tscf", waves, ~BROKEN / (~BROKEN).sum(1, keepdims=True))[..., None]


def _dipoles(x, y, angle, height):
    ra, dec = position(x, y)
    east, north, towards = erfa.rx(np.pi / 2 - dec, erfa.rz(np.pi / 2 + ra, np.eye(3)))
    p, q, up = (erfa.rz(np.radians(angle), np.eye(3)) @ GROUND @ TO_EARTH).swapaxes(0, 1)
    phase = 2 * np.pi * height * FREQ / C
    ground = np.sin(np.outer(up @ towards, phase)) / np.sin(phase)
    return (np.stack([p, q], 1) @ np.stack([north, east], 1))[:, None, None] * ground[
        :, None, :, None, None
    ]


def _lofar_factor(x, y):
    return (
        _steered(x, y)
        * _waves(1.25 * SQUARE[None], (cosines(x, y) - cosines(*TILE_CENTRE)) @ AXES).mean(-1)[
            ..., None, None
        ]
    )


def _lofar_beam(x, y):
    return _lofar_factor(x, y) * _dipoles(x, y, 225, 0.4)


def _less(beam, centre=(SIZE // 2, SIZE // 2), part=None):
    return lambda x, y: np.linalg.inv((part or beam)(*centre)) @ beam(x, y)


def _check_list(flags, wanted, *said):
    lines = ["Format = Name, Type, Ra, Dec, I, Q, U, V"]
    lines += [
        f"s{x},POINT,{position(x, y)[0]:.12f}rad,{position(x, y)[1]:.12f}rad,"
        f"{','.join(map(str, fluxes))}"
        for x, y, fluxes in SKY
    ]
    Path("sky.txt").write_text("\n".join(lines) + "\n")
    run(f"-predict-sources sky.txt -grid-with-beam {flags} a.ms", *said)
    assert error(get("a.ms"), wanted) < 1e-4, (flags, error(get("a.ms"), wanted))


def a_lofar_station_has_tiles_and_broken_elements():
    _lofar(observe(SKY))
    _check_list("", observe(SKY, _lofar_beam), UNCORRECTED)
    _check_list("-use-differential-lofar-beam", observe(SKY, _less(_lofar_beam)))
    _check_list(
        "-beam-mode array_factor", observe(SKY, lambda x, y: _lofar_factor(x, y) * np.eye(2))
    )
    level = np.sqrt((abs(_lofar_beam(32, 32)) ** 2).sum(axis=(-2, -1), keepdims=True) / 2)
    _check_list(
        "-beam-normalisation-mode amplitude", observe(SKY, lambda x, y: _lofar_beam(x, y) / level)
    )


def the_columns_own_record_says_what_is_corrected():
    angles = {
        f"m{i}": {"value": float(np.degrees(a)), "unit": "deg"}
        for i, a in enumerate(position(40, 28))
    }
    label(
        _lofar(observe(SKY)),
        "DATA",
        LOFAR_APPLIED_BEAM_MODE="Full",
        LOFAR_APPLIED_BEAM_DIR={"type": "direction", "refer": "J2000"} | angles,
    )
    for flags in "", "-use-differential-lofar-beam":
        _check_list(flags, observe(SKY, _less(_lofar_beam, (40, 28))))
    label("a.ms", "DATA", LOFAR_APPLIED_BEAM_MODE="Element")
    _check_list(
        "", observe(SKY, _less(_lofar_beam, (40, 28), lambda x, y: _dipoles(x, y, 225, 0.4)))
    )
    label("a.ms", "DATA", LOFAR_APPLIED_BEAM_MODE="Half")
    image("-apply-primary-beam a.ms", "a.ms", "LOFAR_APPLIED_BEAM_MODE is 'Half'", status=1)


def circular_feeds_see_the_same_beam():
    turn = np.array([[1, 1j], [1, -1j]]) / np.sqrt(2)
    _lofar(observe(SKY), hands=(5, 6, 7, 8))
    _check_list(
        "-use-differential-lofar-beam", turn @ observe(SKY, _less(_lofar_beam)) @ turn.conj().T
    )


def phased_arrays_and_mwa_tiles_have_their_own_tables():
    name = write_set("a.ms", observe(SKY), "OSKAR")
    image(
        "-apply-primary-beam a.ms", "no primary beam is known for the telescope 'OSKAR'", status=2
    )
    _add_table(
        name,
        "PHASED_ARRAY",
        COORDINATE_AXES=[GROUND] * STATIONS,
        ELEMENT_OFFSET=OFFSETS.swapaxes(1, 2),
        ELEMENT_FLAG=BROKEN.swapaxes(1, 2),
    )
    _check_list(
        "",
        observe(SKY, lambda x, y: _steered(x, y) * _dipoles(x, y, 0, C / FREQ / 4) * [[1], [-1]]),
        UNCORRECTED,
    )

    def tile(x, y):
        waves = _waves(1.1 * SQUARE[None], cosines(x, y) @ AXES, DELAYS * 435e-12 * C)
        return (
            waves[..., DELAYS < 32].mean(-1)[..., None, None] * _dipoles(x, y, 0, 0.278)
        ).repeat(STATIONS, 1)

    _add_table(write_set("a.ms", observe(SKY), "MWA"), "MWA_TILE_POINTING", DELAYS=[DELAYS])
    put("a.ms/ANTENNA", POSITION=[erfa.gd2gc(1, 0.12, 0.92, 0)] * STATIONS)
    _check_list("", observe(SKY, tile))
    put("a.ms/MWA_TILE_POINTING", 1, DELAYS=[DELAYS, DELAYS * 0])
    image("-apply-primary-beam a.ms", "a.ms", "several pointings", status=1)


def the_primary_beam_is_the_mean_by_baseline():
    beam = _less(_lofar_beam)
    job = "-apply-primary-beam -use-differential-lofar-beam -beam-aterm-update 120 "
    job += _lofar(observe(SKY, beam))
    image(job)
    for x, y, _ in SKY:
        wanted = mean(np.trace(through(beam(x, y), np.eye(2)), axis1=-2, axis2=-1) / 2)
        assert abs(product("image")[y, x] / product("image-pb")[y, x] - wanted) < 1e-3
    image(f"-pol iq {job}", "response to Stokes I")
    image("-grid-with-beam -use-differential-lofar-beam a.ms", "give -apply-facet-beam", status=2)


def each_facet_has_the_beam_in_its_own_direction():
    beam, sky = _less(_lofar_beam), SKY[:2]
    flags = f"{write_regions()} -apply-facet-beam -use-differential-lofar-beam"
    name = _lofar(observe(sky, beam))
    image(f"{flags} -pol iquv -join-polarizations {CLEAN} -threshold 1e-3 {name}")
    for p, name in enumerate("IQUV"):
        found = [product(f"{name}-image-pb")[y, x] for x, y, _ in sky]
        assert np.allclose(found, [fluxes[p] for *_, fluxes in sky], atol=0.01), name
    write_like("p-model-fpb.fits", draw(SKY), "p-I-image.fits")
    run(f"-predict -name p {flags} a.ms")
    plain = [(x, y, [fluxes[0], 0, 0, 0]) for x, y, fluxes in SKY]
    assert error(get("a.ms"), observe(plain, lambda x, y: beam(*SIGHTS[facet_of(x, y)]))) < 1e-4


def a_plugin_gives_any_model():
    def tilted(x, y):
        gain = 2 * np.sin(position(x, y)[1])
        each = [[[gain + 0.1j * s, 0.2], [0, gain]] for s in range(STATIONS)]
        return np.array(each)[None, :, None] * np.ones((len(WAVES), 1, len(FREQ), 1, 1))

    write_set("a.ms", observe(SKY))
    _check_list("-beam-model plugin:tilted -mwa-path 2", observe(SKY, tilted))
    _check_list(
        "-beam-model plugin:tilted -mwa-path 2 -beam-normalisation-mode full",
        observe(SKY, _less(tilted)),
    )
    image(
        "-apply-primary-beam -beam-model plugin:tilted a.ms", "a.ms: the slope is missing", status=2
    )
    image("-apply-primary-beam -beam-model plugin:absent a.ms", "absent", status=1)
    image(
        "-apply-primary-beam -beam-model stations a.ms", "a.ms", "'TEST'", "PHASED_ARRAY", status=1
    )


if __name__ == "__main__":
    run_cases(globals())
