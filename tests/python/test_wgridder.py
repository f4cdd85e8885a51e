"""vis2dirty and dirty2vis beside ducc0's own, and beside the direct sum."""

import inspect
import itertools
import re
import tracemalloc

import numpy as np
import pytest
from ducc0 import wgridder as ducc
from scenes import error, make_scene, sparse_image

import skyweft
from skyweft import wgridder

SHAPE, PIXEL, EPSILON = (48, 36), 4e-3, 1e-5
SHIFT = {"center_x": 0.11, "center_y": -0.05}
FLIPS = [
    dict(zip(("flip_u", "flip_v", "flip_w"), flips, strict=True))
    for flips in itertools.product((False, True), repeat=3)
]


def keywords(scene, **more):
    return {
        "uvw": scene.uvw,
        "freq": scene.frequencies,
        "pixsize_x": PIXEL,
        "pixsize_y": 0.8 * PIXEL,
        "epsilon": EPSILON,
        "do_wgridding": True,
    } | more


def widened(array):
    return array.astype(np.promote_types(array.dtype, np.float64))


def assert_parity(scene, **more):
    """ducc works in double precision, to 1e-12, so the whole error is ours."""
    ours = keywords(scene, **more)
    theirs = ours | {"epsilon": 1e-12} | ({"wgt": widened(ours["wgt"])} if "wgt" in ours else {})
    sizes = {"npix_x": SHAPE[0], "npix_y": SHAPE[1]}
    image = skyweft.vis2dirty(vis=scene.values, **sizes, **ours)
    values = skyweft.dirty2vis(dirty=scene.image, **ours)
    assert (image.dtype, values.dtype) == (scene.image.dtype, scene.values.dtype)
    assert image.flags.c_contiguous and values.flags.c_contiguous
    assert (
        error(image, ducc.vis2dirty(vis=widened(scene.values), **sizes, **theirs)) < ours["epsilon"]
    )
    assert error(values, ducc.dirty2vis(dirty=widened(scene.image), **theirs)) < ours["epsilon"]


@pytest.mark.parametrize("name", sorted(set(wgridder.__all__) - {"experimental"}))
def test_every_keyword_of_ducc_is_taken_in_its_order_with_its_default(name):
    signature = getattr(ducc, name).__doc__.splitlines()[0]
    theirs = dict(re.findall(r"(\w+): [^,=]+?(?: = ([^,)]+))?[,)]", signature))
    ours = inspect.signature(getattr(wgridder, name)).parameters
    assert list(ours) == [*theirs, "backend"]
    for keyword, default in theirs.items():
        assert not default or repr(ours[keyword].default) == default


@pytest.mark.parametrize("flips", FLIPS, ids=str)
@pytest.mark.parametrize("shift", [{}, SHIFT], ids=str)
@pytest.mark.parametrize("do_wgridding", [False, True])
def test_flips_and_shifts_match_ducc(flips, shift, do_wgridding):
    assert_parity(make_scene(SHAPE, PIXEL), do_wgridding=do_wgridding, **flips, **shift)


@pytest.mark.parametrize("epsilon", [1e-7, 1e-10])
@pytest.mark.parametrize("channels", [3, 101])
def test_tight_tolerances_match_ducc(epsilon, channels):
    scene = make_scene(SHAPE, PIXEL, channels=channels, real=np.float64)
    assert_parity(scene, epsilon=epsilon, wgt=scene.weights, mask=scene.mask, **SHIFT)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_pixels_beyond_the_horizon_match_ducc(real):
    scene = make_scene(SHAPE, 0.04, real=real)
    assert_parity(scene, pixsize_x=0.04, pixsize_y=0.04, divide_by_n=False)


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("channels", [1, 3, 101])
@pytest.mark.parametrize("given", ["", "wgt", "mask", "wgt mask"])
def test_weights_masks_and_precisions_match_ducc(real, channels, given):
    scene = make_scene(SHAPE, PIXEL, channels=channels, real=real)
    arrays = {"wgt": scene.weights, "mask": scene.mask}
    assert_parity(scene, **{name: arrays[name] for name in given.split()})


@pytest.mark.parametrize(
    "more",
    [
        {"divide_by_n": False, **SHIFT},
        {"nthreads": 0},
        {"nthreads": 3},
        {"epsilon": 1e-6},
        {"epsilon": 0.1},
        {"sigma_min": 1.5, "sigma_max": 2.0, "allow_nshift": False},
        {"pixsize_x": 0.025, "pixsize_y": 0.03},
        {"do_wgridding": False, "pixsize_x": 0.1, "pixsize_y": 0.3, "center_x": 2.0},
    ],
    ids=str,
)
def test_other_keywords_match_ducc(more):
    assert_parity(make_scene(SHAPE, more.get("pixsize_y", PIXEL)), **more)


def test_the_older_functions_match_ducc():
    scene = make_scene(SHAPE, PIXEL, real=np.float64)
    start, end = (scene.uvw, scene.frequencies), (True, 1, 0, scene.mask)
    for name, middle in [
        ("ms2dirty", (scene.values, scene.weights, *SHAPE)),
        ("dirty2ms", (scene.image, scene.weights)),
    ]:
        given = (*start, *middle, PIXEL, 0.8 * PIXEL, 0, 0)
        truth = getattr(ducc, name)(*given, 1e-10, *end)
        assert error(getattr(wgridder, name)(*given, EPSILON, *end), truth) < EPSILON


@pytest.mark.parametrize("channels", [3, 101])
def test_the_documented_sum_holds(channels):
    scene = make_scene(SHAPE, PIXEL, channels=channels)
    pixels, model = sparse_image(SHAPE, np.float32)
    east = SHIFT["center_x"] + (pixels[0] - SHAPE[0] / 2) * PIXEL
    north = SHIFT["center_y"] + (pixels[1] - SHAPE[1] / 2) * 0.8 * PIXEL
    n = np.sqrt(1 - east**2 - north**2)
    matrix = scene.phases(-east, -north, n - 1) / n * (scene.weights * scene.mask)[..., None]
    given = keywords(scene, wgt=scene.weights, mask=scene.mask, **SHIFT)
    assert error(skyweft.dirty2vis(dirty=model, **given), matrix @ model[pixels]) < EPSILON
    image = skyweft.vis2dirty(vis=scene.values, npix_x=SHAPE[0], npix_y=SHAPE[1], **given)
    assert error(image[pixels], np.tensordot(scene.values, matrix.conj()).real) < EPSILON


def spread_out(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, spread_out])
def test_inputs_and_outputs_may_have_any_strides(layout):
    scene = make_scene(SHAPE, PIXEL)
    plain = keywords(scene, wgt=scene.weights, mask=scene.mask, flip_v=True, **SHIFT)
    laid = {key: layout(value) if np.ndim(value) else value for key, value in plain.items()}
    image, values = layout(np.full_like(scene.image, 7)), layout(np.full_like(scene.values, 7))
    assert skyweft.vis2dirty(vis=layout(scene.values), dirty=image, **laid) is image
    assert skyweft.dirty2vis(dirty=layout(scene.image), vis=values, **laid) is values
    exact = plain | {"epsilon": 1e-10, "wgt": widened(scene.weights)}
    truth = ducc.vis2dirty(vis=widened(scene.values), dirty=np.empty(SHAPE), **exact)
    assert error(image, truth) < EPSILON
    assert error(values, ducc.dirty2vis(dirty=widened(scene.image), **exact)) < EPSILON


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_numpy_makes_no_copy_of_the_samples_or_the_pixels(real, order):
    scene = make_scene((512, 512), PIXEL / 10, channels=1000, real=real)
    given = keywords(scene, wgt=scene.weights, mask=scene.mask, vis=scene.values)
    given |= {"dirty": np.asarray(scene.image, order=order), "pixsize_x": 4e-4, "pixsize_y": 4e-4}
    tracemalloc.start()
    try:
        skyweft.vis2dirty(**given)
        skyweft.dirty2vis(**given)
        assert tracemalloc.get_traced_memory()[1] < scene.mask.nbytes / 2
    finally:
        tracemalloc.stop()


def test_verbosity_prints_the_planners_choice(capsys):
    scene = make_scene(SHAPE, PIXEL)
    skyweft.dirty2vis(dirty=scene.image, **keywords(scene))
    assert capsys.readouterr().out == ""
    skyweft.dirty2vis(dirty=scene.image, **keywords(scene, verbosity=1))
    assert "Gridder: 600 samples" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"epsilon": 1e-14}, "epsilon must be at least 1e-13"),
        ({"npix_x": 0}, "npix_x"),
        ({"npix_x": 47}, "even"),
        ({"dirty": np.empty((2, 2), np.float32)}, r"dirty must have the shape \(48, 36\)"),
        ({"dirty": np.empty(SHAPE)}, "hold float32"),
        ({"dirty": np.broadcast_to(np.float32(0), SHAPE)}, "can be written"),
        ({"vis": np.zeros((200, 3))}, "complex64 or complex128"),
        ({"vis": np.zeros((3, 200), complex)}, r"shape \(200, 3\)"),
        ({"wgt": np.ones(200)}, r"weights must have the shape \(200, 3\)"),
        ({"wgt": np.ones((200, 3), complex)}, "real"),
        ({"mask": np.ones((200, 2))}, "mask"),
        ({"uvw": np.zeros((200, 2))}, "uvw"),
        ({"pixsize_x": -1e-3}, "pixel"),
        ({"nthreads": -1}, "threads"),
        ({"backend": "abacus"}, "'abacus' is not installed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_an_error(wrong, cause):
    scene = make_scene(SHAPE, PIXEL)
    with pytest.raises(skyweft.Error, match=cause):
        skyweft.vis2dirty(**keywords(scene, vis=scene.values, npix_x=48, npix_y=36) | wrong)


@pytest.mark.parametrize("own_weights", [False, True])
def test_several_correlations_are_as_many_calls(own_weights):
    scenes = [make_scene(SHAPE, PIXEL, seed=seed) for seed in (1, 2, 3)]
    given = keywords(scenes[0], mask=scenes[0].mask)
    weights = [(scene if own_weights else scenes[0]).weights for scene in scenes]
    wgt = np.stack(weights) if own_weights else weights[0]
    images = skyweft.vis2dirty(
        vis=np.stack([s.values for s in scenes]), wgt=wgt, npix_x=48, npix_y=36, **given
    )
    values = skyweft.dirty2vis(dirty=np.stack([s.image for s in scenes]), wgt=wgt, **given)
    for scene, weight, image, own in zip(scenes, weights, images, values, strict=True):
        assert (
            error(
                image,
                skyweft.vis2dirty(vis=scene.values, wgt=weight, npix_x=48, npix_y=36, **given),
            )
            < 1e-6
        )
        assert error(own, skyweft.dirty2vis(dirty=scene.image, wgt=weight, **given)) < 1e-6
    with pytest.raises(skyweft.ArgumentError, match="wgt must have the shape"):
        skyweft.dirty2vis(dirty=images, wgt=np.stack(weights[:2]), **given)


def test_averaged_baselines_match_ducc():
    scene, counts = make_scene(SHAPE, PIXEL, real=np.float64), np.uint64([2, 1, 3])
    ids = np.arange(200, dtype=np.uint64) % 3
    size, given = int(counts[ids].sum()), keywords(scene, **SHIFT)
    del given["freq"]
    given |= {
        "freqlist_id": ids,
        "freqlist_nfreqs": counts,
        "freqlist_freqs": np.linspace(1.3e9, 1.5e9, 6),
    }
    given |= {"wgt": scene.weights.ravel()[:size], "mask": scene.mask.ravel()[:size]}
    for name, more in (
        ("vis2dirty_bda", {"vis": scene.values.ravel()[:size], "npix_x": 48, "npix_y": 36}),
        ("dirty2vis_bda", {"dirty": scene.image}),
    ):
        wanted = getattr(ducc.experimental, name)(**given | more | {"epsilon": 1e-10})
        assert error(getattr(wgridder.experimental, name)(**given | more), wanted) < EPSILON
    with pytest.raises(skyweft.ArgumentError, match="from 0 to 2"):
        wgridder.experimental.dirty2vis_bda(**given | {"freqlist_id": ids + 1}, dirty=scene.image)
