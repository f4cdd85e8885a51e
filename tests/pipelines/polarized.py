"""Cross hands, and cleaning through Faraday rotation."""

import numpy as np
from ms_sets import C, get, run, run_cases
from scene import (
    CLEAN,
    FREQ,
    WEIGHTS,
    card,
    error,
    fringe,
    image,
    noise,
    observe,
    product,
    write_set,
)

SKY = [(20, 40, [2, 0.5, -0.4, 0.3])]
JOINED = f"-pol qu -channels-out 6 -join-channels -join-polarizations {CLEAN}"


def _rotated(measure):
    turned = 0.8 * np.exp(2j * (measure * (C / FREQ) ** 2 + 0.3))
    return np.stack([np.ones(len(FREQ)), turned.real, turned.imag, np.zeros(len(FREQ))], 1)


def a_cross_hand_has_a_real_and_an_imaginary_image():
    data = observe(SKY)
    image(
        f"-pol xx,xy,yx,yy {CLEAN} -update-model-required -threshold 1e-4 {write_set('a.ms', data)}"
    )
    for name, flux, number in ("XX", 2.5, -5), ("XY", -0.4, -7), ("XYi", 0.3, -7), ("YY", 1.5, -6):
        assert (
            abs(product(f"{name}-dirty")[40, 20] - flux) < 1e-3
            and card(f"{name}-image", "CRVAL4") == number
        )
    assert error(get("a.ms"), data) < 1e-3 and abs(product("XY-residual")).max() < 2e-4
    lone = np.average(data[..., 0, 1] / fringe(23, 38), weights=WEIGHTS)
    assert abs(product("XY-dirty")[38, 23] + 1j * product("XYi-dirty")[38, 23] - lone) < 1e-4
    run("-predict -pol xx,xy,yx,yy -model-column AGAIN -name p a.ms")
    assert error(get("a.ms", "AGAIN"), data) < 1e-3
    turn = np.array([[1, 1j], [1, -1j]]) / np.sqrt(2)
    image(f"-pol lr {write_set('a.ms', turn @ data @ turn.conj().T, hands=(5, 6, 7, 8))}")
    assert np.allclose(
        [product(f"{name}-dirty")[40, 20] for name in ("RL", "RLi")], [0.5, -0.4], atol=1e-3
    )
    image("-pol xy a.ms", "a.ms", "cannot use XY", status=1)


def _model_at(x, y):
    return np.array([[product(f"000{c}-{p}-model")[y, x] for p in "QU"] for c in range(len(FREQ))])


def squares_find_what_rotation_cancels():
    spectrum = _rotated(2.65)  # about one turn across the band
    assert np.hypot(*spectrum[:, 1:3].mean(0)) < 0.1
    write_set("a.ms", observe([(20, 40, spectrum)]) + noise(0.3))
    image(f"{JOINED} -threshold 0.2 a.ms")
    assert not _model_at(20, 40).any()
    for flags in (
        "-auto-threshold 5",
        "-auto-mask 6 -auto-threshold 1 -local-rms",
        "-multiscale -multiscale-scales 0,12 -auto-threshold 5",
        "-auto-threshold 5 -backend opencl",
    ):
        image(f"{JOINED} -mgain 0.5 -squared-channel-joining {flags} a.ms")
        assert error(_model_at(20, 40), spectrum[:, 1:3]) < 0.1, flags
        assert (
            card("0000-Q-image", "SKWSTOP") == "threshold"
            and card("0000-Q-image", "WSCMINOR") < 300
        ), flags


def a_fitted_rotation_measure_leaves_out_the_noise():
    spectrum = _rotated(-4.1)
    write_set("a.ms", observe([(20, 40, spectrum)]) + noise(1))
    flags = f"{JOINED} -squared-channel-joining -gain 1 -niter 1"
    image(f"{flags} a.ms")
    free = error(_model_at(20, 40), spectrum[:, 1:3])
    image(f"{flags} -fit-rm -fit-spectral-pol 2 a.ms")
    model = _model_at(20, 40) @ [1, 1j]
    assert error(_model_at(20, 40), spectrum[:, 1:3]) < 0.8 * free
    assert np.ptp(abs(model)) < 1e-5
    assert np.allclose(
        np.diff(np.unwrap(np.angle(model))) / np.diff(2 * (C / FREQ) ** 2), -4.1, atol=0.05
    )
    image(f"{CLEAN} -fit-rm a.ms", "-fit-rm needs -pol qu", status=2)


if __name__ == "__main__":
    run_cases(globals())
