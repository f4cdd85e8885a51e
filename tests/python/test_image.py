"""image(), beside the command."""

import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from scenes import error

import skyweft

SMALL = {"size": 64, "scale": "10asec"}


def command_line(path, **keywords):
    result = skyweft.image(path, dry_run=True, quiet=True, **keywords)
    return result.statistics["program"]["command"].removeprefix("skyweft -dry-run -quiet ")


def test_arrays_headers_and_statistics_are_those_of_the_commands_files(field, command):
    flags = "-size 64 48 -scale 10asec -weight briggs -0.5 -niter 200 -mgain 0.8"
    command(f"{flags} -no-update-model-required -name cli {field}")
    before = set(os.listdir())
    result = skyweft.image(
        Path(field),
        size=(64, 48),
        scale="10asec",
        weight=("briggs", -0.5),
        niter=200,
        mgain=0.8,
        update_model_required=False,
    )
    assert set(os.listdir()) == before
    assert set(result.images) == {"psf", "dirty", "residual", "model", "image"}
    for name, image in result.images.items():
        data, header = fits.getdata(f"cli-{name}.fits", header=True)
        assert image.data.dtype == np.float32 and error(image.data, data[0, 0]) < 1e-3
        own = fits.Header.fromstring(image.cards)
        assert image.header == {key: own[key] for key in own if key != "HISTORY"}
        for key in ("NAXIS1", "CTYPE1", "CRVAL1", "CDELT2", "BUNIT", "BMAJ", "WSCWEIGH", "SIMPLE"):
            assert image.header[key] == pytest.approx(header[key])
    plane = result.statistics["main_plane"]
    assert plane["iterations"] == 200
    assert result.main().data[plane["peak_y"], plane["peak_x"]] == pytest.approx(plane["peak_jy"])


def test_a_name_writes_files_and_keep_limits_the_arrays(field):
    result = skyweft.image([field], name="out", keep="image", channels_out=2, pol="xx,yy", **SMALL)
    found = {name: (image.channel, image.polarization) for name, image in result.images.items()}
    assert len(found) == 6 and found["0001-YY-image"] == (1, 1)
    assert result.main().name == "MFS-XX-image"
    assert (fits.getdata("out-MFS-XX-image.fits")[0, 0] == result.main().data).all()
    assert "out-0000-YY-dirty.fits" in result.statistics["files"]
    with pytest.raises(KeyError, match="psf"):
        result.main("psf")
    assert skyweft.image(field, name="all", keep=(), **SMALL).images == {}
    assert skyweft.image(field, name="none", write_fits=False, **SMALL).images
    assert Path("all-image.fits").exists() and not Path("none-image.fits").exists()


def test_keywords_become_flags(field):
    os.rename(field, "-odd name.ms")
    for keywords, flags in [
        ({"size": np.int64(64), "scale": 3 * units.arcsec}, "-size 64 64 -scale '3.0 arcsec'"),
        ({"size": np.array([64, 32]), "niter": None}, "-size 64 32"),
        ({"weight": "briggs 0.5", "field": [0], "j": 1}, "-weight briggs 0.5 -field 0 -j 1"),
        ({"weight": "natural", "channel_range": (1, 3)}, "-weight natural -channel-range 1 3"),
        (
            {"pol": ["xx", "yy"], "multiscale_scales": range(3)},
            "-pol xx,yy -multiscale-scales 0,1,2",
        ),
        ({"negative": False, "multiscale": False, "make_psf": np.True_}, "-no-negative -make-psf"),
        ({"no_negative": False, "continue_": False, "name": Path("a")}, "-negative -name a"),
    ]:
        assert command_line("-odd name.ms", **keywords) == f"{flags} -- '-odd name.ms'"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"auto_treshold": 3}, "did you mean -auto-threshold"),
        ({"auto_treshold": None}, "unknown flag"),
        ({"save_model": False}, "not supported"),
        ({"niter": True}, "niter takes COUNT"),
        ({"niter": -1}, "at least 0"),
        ({"multiscale": "no"}, "True or False"),
        ({"channel_range": 4}, "takes FIRST END"),
        ({"size": (1, 2, 3)}, "takes WIDTH HEIGHT"),
        ({"field": []}, "takes LIST"),
        ({"name": "a\0b"}, "null character"),
        ({"cube": True, "channels_out": 2}, "give `name`"),
    ],
    ids=str,
)
def test_wrong_keywords_are_named(wrong, cause):
    with pytest.raises(skyweft.ArgumentError, match=cause):
        skyweft.image("any.ms", **wrong)


def test_failures_have_a_class_and_the_librarys_message(field):
    threads = threading.active_count()
    with pytest.raises(skyweft.InputError, match="missing.ms"):
        skyweft.image("missing.ms")
    with pytest.raises(skyweft.OutputError, match="nowhere"):
        skyweft.image(field, name="nowhere/out", **SMALL)
    with pytest.raises(skyweft.UnsupportedError, match="abacus"):
        skyweft.image(field, backend="abacus", **SMALL)
    with pytest.raises(MemoryError):
        skyweft.image(field, size=8192, scale="1asec", abs_mem="20MB")
    assert threading.active_count() == threads


def test_warnings_blame_the_caller_and_the_rest_is_logged(command, caplog):
    command("simulate -drift -times 3 -step 10 drift.ms")
    with pytest.warns(skyweft.SkyweftWarning) as caught, caplog.at_level(logging.INFO, "skyweft"):
        result = skyweft.image("drift.ms", mgain=0.5, keep=["image", "imgae"], **SMALL)
    idle, fields, kept = (str(warning.message) for warning in caught)
    assert "no effect: -mgain" in idle and "imgae" in kept
    assert result.statistics["warnings"] == [fields] and "field" in fields
    assert {warning.filename for warning in caught} == {__file__}
    assert "64 x 64 pixels" in caplog.text
    with warnings.catch_warnings(), pytest.raises(skyweft.SkyweftWarning):
        warnings.simplefilter("error")
        skyweft.image("drift.ms", **SMALL)


def test_progress_runs_to_the_end(field):
    calls = []
    skyweft.image(field, niter=50, progress=lambda *call: calls.append(call), **SMALL)
    whole = [done / total for stage, done, total in calls if stage == "job"]
    assert whole == sorted(whole) and whole[0] < whole[-1] == 1
    assert "reading" in {call[0] for call in calls}


def test_an_exception_in_the_callback_stops_the_job_and_comes_out(field):
    calls = []

    def give_up(stage, _done, _total):
        calls.append(stage)
        if stage == "reading":
            raise LookupError("enough")

    with pytest.raises(LookupError, match="enough"):
        skyweft.image(field, name="out", niter=50, progress=give_up, **SMALL)
    assert calls.index("reading") == len(calls) - 1
    assert not list(Path().glob("out-*"))


def test_ctrl_c_stops_a_job_that_would_take_hours(field):
    script = """
import os, threading, skyweft
def started(stage, done, total):
    if stage == "dirty":
        print("summing", flush=True)
try:
    skyweft.image("field.ms", size=8192, scale="1asec", direct_ft=True, j=1, name="out",
                  progress=started)
except KeyboardInterrupt:
    print(threading.active_count(), os.path.exists("out-image.fits"))
print(skyweft.image("field.ms", size=64, scale="10asec").main().data.shape)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as job:
        try:
            assert job.stdout.readline() == "summing\n"
            job.send_signal(signal.SIGINT)
            lines = job.communicate(timeout=60)[0].splitlines()
        finally:
            job.kill()
    assert lines[-2:] == ["1 False", "(64, 64)"]


def test_a_job_may_be_cancelled_while_it_is_being_made(field):
    """As Ctrl-C would, while the library waits for a pipe among its flags."""
    script = """
import gc, os, threading, skyweft
def cancel():
    with open("slow.cfg", "w"):
        (job,) = (item for item in gc.get_objects() if type(item) is skyweft._job._Job)
        job.cancel()
        print("cancelled")
os.mkfifo("slow.cfg")
threading.Thread(target=cancel).start()
try:
    skyweft.image("field.ms", aterm_config="slow.cfg")
except skyweft.Error:
    print("refused")
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert output.split() == ["cancelled", "refused"]
