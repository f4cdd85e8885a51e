"""libskyweft's arrays interface, through ctypes."""

import ctypes as c
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .problem import Complexes, Floats, Problem

BUILD = Path(__file__).resolve().parents[2] / "build"
Log = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)


class Geometry(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("sides", c.c_uint32 * 2),
        ("pixel", c.c_double * 2),
        ("centre", c.c_double * 2),
    )


class PlanOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("geometry", c.POINTER(Geometry)),
        ("tolerance", c.c_double),
        ("rows", c.c_size_t),
        ("channels", c.c_size_t),
        ("uvw", c.c_void_p),
        ("frequencies", c.c_void_p),
    )


class ContextOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("threads", c.c_int),
        ("backend", c.c_char_p),
        ("devices", c.c_char_p),
        ("idg_mode", c.c_char_p),
        ("gpu_memory", c.c_char_p),
        ("memory_percent", c.c_double),
        ("memory_bytes", c.c_uint64),
        ("config", c.c_char_p),
        ("trace", c.c_char_p),
        ("log", Log),
        ("progress", c.c_void_p),
        ("user", c.c_void_p),
    )


def call(name: str, *arguments: object) -> None:
    library = c.CDLL(str(BUILD / "lib" / "libskyweft.so"))
    if getattr(library, name)(*arguments) and not name.endswith("destroy"):
        library.skw_last_error.restype = c.c_char_p
        raise RuntimeError(library.skw_last_error().decode())


@dataclass
class Skyweft:
    """Each call makes its own context and plan, and leaves its log and its stages' seconds."""

    threads: int
    backend: str = "cpu"
    log: list[str] = field(default_factory=list)
    stages: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def planned(self, problem: Problem) -> Iterator[c.c_void_p]:
        self.log, self.stages = [], {}
        context, plan = c.c_void_p(), c.c_void_p()
        geometry = Geometry(c.sizeof(Geometry), (problem.size,) * 2, (problem.pixel,) * 2)
        wanted = PlanOptions(c.sizeof(PlanOptions), c.pointer(geometry), problem.tolerance)
        wanted.rows, wanted.channels = problem.values.shape
        wanted.uvw, wanted.frequencies = problem.uvw.ctypes.data, problem.frequencies.ctypes.data
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.json")
            options = ContextOptions(c.sizeof(ContextOptions), self.threads, self.backend.encode())
            options.trace = bytes(trace)
            options.log = Log(lambda _user, _level, line: self.log.append(line.decode()))
            call("skw_context_create", c.byref(options), c.byref(context))
            try:
                call("skw_plan_create", context, c.byref(wanted), c.byref(plan))
                yield plan
                call("skw_context_finish", context)
            finally:
                call("skw_plan_destroy", plan)
                call("skw_context_destroy", context)
            for span in json.loads(trace.read_text())["traceEvents"]:
                name = span["name"]
                self.stages[name] = self.stages.get(name, 0) + span.get("dur", 0) / 1e6

    def image(self, problem: Problem) -> Floats:
        image = np.empty((problem.size, problem.size), np.float32)
        with self.planned(problem) as plan:
            call(
                "skw_plan_image", plan, problem.values.ctypes, problem.weights.ctypes, image.ctypes
            )
        return image

    def predict(self, problem: Problem, model: Floats) -> Complexes:
        values = np.empty_like(problem.values)
        with self.planned(problem) as plan:
            call("skw_plan_predict", plan, model.ctypes, values.ctypes)
        return values
