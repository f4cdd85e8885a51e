"""The finer rules of cleaning: thresholds, maps of the noise, and masks."""

import numpy as np
from casacore import tables
from ms_sets import run_cases
from scene import (
    CLEAN,
    DEC,
    PIXEL,
    RA,
    SIZE,
    card,
    image,
    noise,
    observe,
    product,
    write_like,
    write_set,
)

SKY = [(16, 20, [4, 0, 0, 0]), (46, 44, [1, 0, 0, 0])]


def _fluxes(arguments):
    image(f"{CLEAN} {arguments} a.ms")
    return np.array([product("model")[y, x] for x, y, _ in SKY])


def _first_is_on_the_right(arguments):
    _fluxes(f"-niter 1 {arguments}")
    return product("model")[:, SIZE // 2 :].any()


def _start():
    image(write_set("a.ms", observe(SKY) + noise(0.1)))


def the_first_cycles_may_go_deeper():
    _start()
    peak, flags = product("dirty").max(), "-gain 0.01 -mgain 0.3"
    for cycles, boosting, left in (1, 1, 0.7), (1, 2, 0.7**2), (2, 2, 0.7**3.5):
        _fluxes(f"{flags} -nmiter {cycles} -mgain-boosting {boosting}")
        assert abs(product("residual").max() / peak / left - 1) < 0.03, (cycles, boosting)
    image("-mgain 0 -niter 0 a.ms")
    image("-mgain 0 -niter 5 a.ms", "-mgain must be above 0", status=2)


def a_flux_may_end_the_masks_stage():
    _start()
    masked = "-abs-auto-mask 2 -threshold 0.01 -gain 0.02"
    found = _fluxes(masked)
    assert found[0] > 3.8 and np.count_nonzero(product("model")) == 1
    for mode, left in ("single", 2), ("dual", 0.8), ("full", 0.01):
        assert (
            abs(found[0] - _fluxes(f"{masked} -nmiter 1 -major-iteration-mode {mode}")[0] - left)
            < 0.1
        ), mode
    _fluxes(f"{masked} -auto-mask-nmiter 1")
    assert (card("image", "WSCMAJOR"), card("image", "SKWSTOP")) == (2, "nmiter")


def a_map_of_the_noise_weighs_the_peaks():
    _start()
    write_like("rms.fits", np.where(np.arange(SIZE) < 32, 0.9, 0.1) * np.ones((SIZE, 1)))
    assert _first_is_on_the_right("-local-rms-image rms.fits")
    assert not _first_is_on_the_right("-local-rms-image rms.fits -local-rms-strength 0.3")
    _fluxes("-auto-threshold 2 -gain 0.02 -local-rms-image rms.fits")
    left, right = (abs(half).max() for half in np.hsplit(product("residual"), 2))
    assert 1 < left < 1.81 and 0.15 < right < 0.25, (left, right)
    write_like("rms.fits", -np.ones((SIZE, SIZE)))
    image(f"{CLEAN} -local-rms-image rms.fits a.ms", "rms.fits has negative pixels", status=1)


def a_hole_counts_as_noise():
    write_set("a.ms", observe([(30, 30, [-6, 0, 0, 0]), (16, 20, [4, 0, 0, 0])]))
    flags = "-no-negative -mgain 1 -gain 0.02 -auto-threshold 1 -local-rms-window 16"
    left = []
    for method in "rms", "rms-with-min":
        _fluxes(f"{flags} -local-rms-method {method}")
        left.append(product("residual").max())
    assert left[0] < 0.8 * left[1], left
    assert abs(left[1] / (0.3 * -product("dirty").min()) - 1) < 0.03, left


def a_casa_image_is_a_mask():
    _start()
    mask = np.ones((SIZE, 1), np.float32) * (np.arange(SIZE) > 32)
    write_like("mask.fits", mask)
    direction = {"system": "J2000", "projection": "SIN", "units": ["rad"] * 2, "crval": [RA, DEC]}
    direction |= {"cdelt": [-PIXEL, PIXEL], "crpix": [SIZE / 2] * 2}
    column = tables.makearrcoldesc("map", 0.0, ndim=4, valuetype="float")
    with tables.table("mask.im", tables.maketabdesc(column), nrow=1, ack=False) as table:
        table.putcell("map", 0, np.stack([0 * mask, mask])[:, None])
        table.putkeyword("coords", {"direction0": direction})
    wanted = _fluxes("-niter 20 -fits-mask mask.fits")
    assert wanted[0] == 0 and np.array_equal(_fluxes("-niter 20 -casa-mask mask.im"), wanted)
    image(f"{CLEAN} -casa-mask mask.im -scale 0.04 a.ms", "the WCS of mask.im", status=1)
    image(f"{CLEAN} -casa-mask mask.im -size 32 32 a.ms", "mask.im: its shape", status=1)
    image(f"{CLEAN} -casa-mask a.ms a.ms", "not a CASA image", status=1)


def the_horizons_mask_is_written():
    _start()
    assert list(_fluxes("-niter 50 -horizon-mask 89.04deg") > 0) == [False, True]
    y, x = np.indices((SIZE, SIZE)) - SIZE / 2
    assert np.array_equal(product("horizon-mask"), np.hypot(x, y) * 0.05 < 0.96)


if __name__ == "__main__":
    run_cases(globals())
