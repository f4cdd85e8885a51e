import os
import signal
import subprocess
import sys

import pytest


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, and our children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test runs in an empty folder, on the CPU, whatever the developer's settings are."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("SKYWEFT_", "PIPELINE_GPU_")) and name != "SKYWEFT_PREFIX":
            monkeypatch.delenv(name)
    monkeypatch.setenv("SKYWEFT_BACKEND", "cpu")


@pytest.fixture
def python():
    """Runs a new interpreter."""

    def run(*arguments, check=True, **environment):
        done = subprocess.run(
            [sys.executable, *arguments],
            capture_output=True,
            text=True,
            timeout=120,
            env=os.environ | environment,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def command(python):
    return lambda line, **options: python("-m", "skyweft", *line.split(), **options)


@pytest.fixture
def field(command):
    """A small observation of the sky in sky.txt."""
    command("simulate -times 6 -points 5 -size 64 -save-sky sky.txt field.ms")
    return "field.ms"


@pytest.fixture
def fake_gpus(monkeypatch):
    """The C tests' backends `fake` and `twin`, which see one card."""
    folder = f"{os.environ['SKYWEFT_PREFIX']}/tests/runtime"
    monkeypatch.setenv("SKYWEFT_PLUGIN_PATH", f"{folder}/fake:{folder}/twin")
