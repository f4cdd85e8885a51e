"""The command, the devices, the manual, and the declarations that mirror the headers."""

import ctypes
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import skyweft
from skyweft import _errors, _library

SOURCE = Path(__file__).resolve().parents[2]
BUILD = _library.COMMAND.parents[1]


def test_the_module_becomes_the_command(command, python):
    assert command("--version").stdout == f"skyweft version {skyweft.__version__}\n"
    failed = command("-nitre 3 any.ms", check=False)
    assert failed.returncode == 2 and "did you mean -niter" in failed.stderr
    unread = "import os, runpy; r, w = os.pipe(); os.close(r); os.dup2(w, 1); runpy.run_module"
    done = python("-c", f"{unread}('skyweft', run_name='__main__')", "-help", check=False)
    assert done.returncode == -signal.SIGPIPE


def test_a_library_that_is_missing_or_cannot_load_is_explained(python):
    def failure(prefix):
        return python("-c", "import skyweft", check=False, SKYWEFT_PREFIX=prefix).stderr

    assert "pip install ." in failure("")
    assert "libskyweft.so does not exist" in failure(".")
    os.mkdir("lib")
    library = (BUILD / "lib/libskyweft.so").read_bytes()
    Path("lib/libskyweft.so").write_bytes(library.replace(b"libhwloc.so", b"libhwlox.so"))
    assert re.search("ImportError: .*libhwlox.so.*It needs the system's", failure("."))


def test_opencl_on_a_processor_is_no_gpu(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    found = {device.id: (device.backend, device.kind) for device in skyweft.devices()}
    assert found == {"cpu": ("cpu", "cpu"), "opencl:0": ("opencl", "cpu")}
    assert skyweft.gpu_count() == 0 and not skyweft.is_gpu_available()


def test_a_card_that_two_backends_see_counts_once(monkeypatch, fake_gpus):
    monkeypatch.setenv("OCL_ICD_VENDORS", ".")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    gpus = [device for device in skyweft.devices() if device.kind == "gpu"]
    assert [(gpu.id, gpu.memory_bytes) for gpu in gpus] == [("fake:0", 2**30), ("twin:0", 2**30)]
    assert skyweft.gpu_count() == 1 and skyweft.is_gpu_available()


def test_a_bad_setting_is_an_error_and_not_an_empty_list(monkeypatch):
    monkeypatch.setenv("SKYWEFT_THREADS", "many")
    with pytest.raises(skyweft.Error, match="SKYWEFT_THREADS"):
        skyweft.devices()


def test_the_declarations_agree_with_the_headers():
    facts = {
        "SKW_CHANNEL_MFS": _library.CHANNEL_MFS,
        "SKW_PRECISION_DOUBLE": _library.PRECISION_DOUBLE,
        "SKW_LOG_WARNING": _library.LOG_WARNING,
        "SKW_LOG_INFO": _library.LOG_INFO,
    }
    for number, name in enumerate(_library.PROJECTIONS):
        facts[f"SKW_PROJECTION_{name.upper()}"] = number
    for status, kind in _errors.BY_STATUS.items():
        name = kind.__name__.removeprefix("OutOf").removesuffix("Error")
        facts[f"SKW_ERROR_{name.upper()}"] = status
    for struct in ctypes.Structure.__subclasses__():
        if struct.__module__ == _library.__name__:
            name = "skw" + re.sub("([A-Z])", r"_\1", struct.__name__).lower()
            for field, _ in struct._fields_:
                member = "index." * (field in ("interval", "channel", "polarization")) + field
                facts[f"offsetof({name}, {member})"] = getattr(struct, field).offset
                facts[f"sizeof(({name} *)0)->{member}"] = getattr(struct, field).size
    assert len(facts) > 100
    lines = [f'_Static_assert({fact} == {value}, "{fact}");' for fact, value in facts.items()]
    Path("facts.c").write_text("\n".join(["#include <skyweft/skyweft.h>", *lines]))
    subprocess.run(["cc", "-fsyntax-only", f"-I{SOURCE}/core/include", "facts.c"], check=True)


def test_the_manuals_examples_print_what_it_says(python, command):
    page = (SOURCE / "docs/python.md").read_text()
    for line in re.findall(r"^skyweft (simulate .*)$", page, re.MULTILINE):
        command(line)
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    promised = re.findall(r"^ *print\(.*\)  # (.*)$", script, re.MULTILINE)
    assert len(promised) >= 4
    done = python("-W", "error::UserWarning", "-c", script)
    assert done.stdout.splitlines() == promised
