import copy
import gc
import json
import logging
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scenes import error, make_scene, sparse_image

import skyweft

WIDTH, HEIGHT, PIXEL, CENTRE = 44, 30, (4e-3, 3e-3), (0.06, -0.1)
SHAPE = (HEIGHT, WIDTH)


def plan_of(scene, **more):
    return skyweft.Plan(scene.uvw, scene.frequencies, (WIDTH, HEIGHT), PIXEL, **more)


@pytest.fixture
def scene():
    return make_scene(SHAPE, PIXEL[0])


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("channels", [3, 101])
@pytest.mark.parametrize("divide_by_n", [False, True])
def test_both_directions_match_the_direct_sum(real, channels, divide_by_n):
    scene = make_scene(SHAPE, PIXEL[0], channels=channels, real=real)
    pixels, model = sparse_image(SHAPE, real)
    east = CENTRE[0] + (WIDTH / 2 - pixels[1]) * PIXEL[0]
    north = CENTRE[1] + (pixels[0] - HEIGHT / 2) * PIXEL[1]
    n = np.sqrt(1 - east**2 - north**2)
    matrix = scene.phases(east, north, n - 1) / (n if divide_by_n else 1)
    with plan_of(scene, tolerance=1e-5, centre=CENTRE, divide_by_n=divide_by_n) as plan:
        assert (plan.image_shape, plan.sample_shape) == (SHAPE, (200, channels))
        truth = matrix @ model[pixels]
        assert error(plan.forward(model), truth) < 1e-5
        assert error(plan.forward(model, scene.weights), scene.weights * truth) < 1e-5
        for values, summed in [(scene.values, scene.values * scene.weights), (None, scene.weights)]:
            image = plan.adjoint(values, scene.weights)
            assert image.dtype == real
            assert error(image[pixels], np.tensordot(summed, matrix.conj()).real) < 1e-5


@pytest.mark.parametrize("channels", [3, 101])
def test_masked_samples_may_hold_anything(channels):
    scene = make_scene(SHAPE, PIXEL[0], channels=channels)
    with plan_of(scene, tolerance=1e-6) as plan:
        image = plan.adjoint(scene.values, scene.weights * scene.mask)
        values = plan.forward(scene.image, scene.weights * scene.mask)
    scene.values[scene.mask == 0] = scene.weights[scene.mask == 0] = scene.uvw[::5] = np.nan
    with plan_of(scene, mask=scene.mask.astype(bool)) as plan:
        assert error(plan.adjoint(scene.values, scene.weights), image) < 1e-4
        found = plan.forward(scene.image, scene.weights, out=np.full_like(values, np.nan))
    assert error(found, values) < 1e-4
    assert not found[scene.mask == 0].any()


@pytest.mark.parametrize(("rows", "channels"), [(0, 3), (4, 0), (200, 3), (200, 101)])
def test_no_samples_give_zeros(rows, channels):
    scene = make_scene(SHAPE, PIXEL[0], rows, channels, np.float64)
    with plan_of(scene, mask=np.zeros_like(scene.mask)) as plan:
        assert not plan.adjoint(scene.values, out=np.ones(SHAPE)).any()
        assert not plan.forward(scene.image, out=scene.values).any()


def test_out_is_filled_in_place_and_no_array_is_kept(scene):
    with plan_of(scene) as plan:
        image, values = np.empty_like(scene.image), np.empty_like(scene.values)
        scene.image.flags.writeable = scene.values.flags.writeable = False
        assert plan.adjoint(scene.values, out=image) is image
        assert plan.forward(scene.image, out=values) is values
        assert error(image, plan.adjoint(scene.values)) < 1e-6
        assert error(values, plan.forward(scene.image)) < 1e-6
        result = weakref.ref(plan.forward(scene.image))
        assert result() is None


def test_wrong_arrays_are_refused_and_the_plan_goes_on(scene):
    unaligned = np.frombuffer(bytes(scene.image.nbytes + 1), np.float32, offset=1).reshape(SHAPE)
    within = scene.values.view(np.float32).reshape(-1)[:600].reshape(200, 3)
    with plan_of(scene) as plan:
        for call, cause in [
            (lambda: plan.forward(scene.image.T), r"shape \(30, 44\), not \(44, 30\)"),
            (lambda: plan.forward(np.asfortranarray(scene.image)), "contiguous"),
            (lambda: plan.forward(unaligned), "contiguous"),
            (lambda: plan.forward(scene.image.astype(">f4")), "hold float32"),
            (lambda: plan.forward(scene.image.astype(int)), "hold float32"),
            (lambda: plan.forward(scene.image.tolist()), "NumPy array, not list"),
            (lambda: plan.forward(None), "NumPy array"),
            (lambda: plan.forward(scene.image, out=scene.values[1:]), "out must have the shape"),
            (lambda: plan.forward(scene.image, out=scene.values.astype(complex)), "complex64"),
            (lambda: plan.forward(scene.image, within, out=scene.values), "overlaps"),
            (lambda: plan.adjoint(scene.values.real.copy()), "complex64"),
            (lambda: plan.adjoint(scene.values, scene.weights.astype(float)), "weights must hold"),
            (lambda: plan.adjoint(out=np.broadcast_to(scene.image, SHAPE)), "read-only"),
        ]:
            with pytest.raises(skyweft.ArgumentError, match=cause):
                call()
        assert plan.adjoint()[HEIGHT // 2, WIDTH // 2] == pytest.approx(600, rel=1e-4)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"size": 2**32 + 64}, "out of range"),
        ({"size": (64, 64, 64)}, "one number or two"),
        ({"size": 63}, "even"),
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": 1e-14}, "tolerance"),
        ({"centre": (1, 1)}, "horizon"),
        ({"frequencies": [1e9, -1, 1e9]}, "channel 1"),
        ({"mask": np.ones((200, 3))}, "uint8"),
        ({"gpu_mem": "plenty"}, "plenty"),
        ({"backend": "cpu\0"}, "null"),
    ],
    ids=str,
)
def test_wrong_settings_are_refused_and_leave_no_thread(scene, wrong, cause):
    given = {"uvw": scene.uvw, "frequencies": scene.frequencies, "size": 64, "pixel": 1e-3}
    threads = threading.active_count()
    with pytest.raises(ValueError, match=cause):
        skyweft.Plan(**given | wrong)
    assert threading.active_count() == threads


def test_a_closed_plan_refuses_work_and_has_written_its_trace(scene):
    plan = plan_of(scene, trace="trace.json")
    with pytest.raises(TypeError, match="copied"):
        copy.copy(plan)
    plan.close()
    plan.close()
    with pytest.raises(skyweft.Error, match="closed"):
        plan.forward(scene.image)
    assert "sort" in {e["name"] for e in json.loads(Path("trace.json").read_text())["traceEvents"]}


def test_a_forgotten_plan_is_freed(scene):
    threads = threading.active_count()
    plan = plan_of(scene)
    assert threading.active_count() == threads + 1
    del plan
    gc.collect()
    assert threading.active_count() == threads


def test_threads_may_share_a_plan_and_close_it_at_any_time():
    scene = make_scene(SHAPE, PIXEL[0], channels=101)
    plan = plan_of(scene)
    truth = plan.adjoint(scene.values)

    def work(factor):
        if factor == 30:
            return plan.close()
        try:
            return error(plan.adjoint(factor * scene.values), factor * truth)
        except skyweft.ArgumentError as refusal:
            assert "closed" in str(refusal)

    with ThreadPoolExecutor(4) as pool:
        errors = [found for found in pool.map(work, range(1, 60)) if found is not None]
    assert len(errors) >= 26 and max(errors) < 1e-6


def test_python_runs_during_a_call_and_its_ctrl_c_leaves_the_plan_usable():
    """A Python thread reads a half-written output, which it could not if the GIL were held."""
    scene = make_scene(SHAPE, PIXEL[0], rows=20000, channels=200)
    outputs, stop = [np.zeros_like(scene.values)], threading.Event()

    def watch():
        while not stop.is_set():
            written = outputs[0][::500, 0].tolist()
            if any(written) and not all(written):
                return signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    watcher = threading.Thread(target=watch)
    with plan_of(scene, threads=1) as plan:
        truth = plan.forward(scene.image)
        try:
            with pytest.raises(KeyboardInterrupt):
                watcher.start()
                for _ in range(200):
                    outputs[0] = np.zeros_like(truth)
                    plan.forward(scene.image, out=outputs[0])
        finally:
            stop.set()
            watcher.join()
        assert error(plan.forward(scene.image), truth) < 1e-6


def test_the_log_goes_to_logging(scene, caplog):
    with caplog.at_level(logging.DEBUG, "skyweft"):
        plan_of(scene, mask=scene.mask).close()
    assert f"Gridder: {scene.mask.sum()} samples" in caplog.text


def test_a_forked_process_makes_its_own_plans(python):
    script = """
import os, numpy, skyweft
make = lambda: skyweft.Plan(numpy.ones((9000, 3)), [1e9], 64, 1e-3, threads=2)
inherited = make()
inherited.adjoint()
if os.fork():
    os.wait()
    raise SystemExit
try:
    inherited.adjoint()
except skyweft.Error as error:
    print(error)
print(round(make().adjoint()[32, 32] / 9000, 3))
"""
    refusal, peak = python("-c", script).stdout.splitlines()
    assert "after a fork" in refusal and float(peak) == 1


@pytest.mark.parametrize("channels", [3, 101])
def test_a_device_with_its_own_memory_agrees_with_the_cpu(channels, fake_gpus, caplog):
    scene = make_scene(SHAPE, PIXEL[0], channels=channels, real=np.float64)
    found = []
    for backend in ("fake", "cpu"):
        with (
            caplog.at_level(logging.INFO, "skyweft"),
            plan_of(scene, backend=backend, mask=scene.mask, divide_by_n=True) as plan,
        ):
            found += [plan.adjoint(scene.values), plan.forward(scene.image, scene.weights)]
    assert "Using fake:0" in caplog.text
    assert error(found[0], found[2]) < 1e-4 and error(found[1], found[3]) < 1e-4
