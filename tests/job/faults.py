"""Break a tiny job, check what it leaves, and run it again.

faults.py SKYWEFT [threaded] KIND=COUNT...

random   SIGKILL (three times in four) or SIGTERM, at COUNT random moments
kill     SIGKILL at COUNT of the system calls that change a file; 0 means each in turn
full     a disk that is full from such a call onwards

The last two need strace. Half of the trials start with an earlier run's images and model column.
With `threaded`, the job has its stages side by side, calibrates itself and writes both columns.
"""

import collections
import multiprocessing
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from casacore import tables

MARK = "SKYWEFT_INCOMPLETE"
FRAME = "-size 64 64 -scale 20asec -j 1 -backend cpu -quiet -name p a.ms"
JOB = f"-niter 300 -mgain 0.5 -nmiter 4 -checkpoint {FRAME}"
THREADED = "-j 4 -selfcal p:inf,ap:inf -write-corrected -data-column DATA"
CHANNELS = "-channels-out 2 -join-channels"
EARLIER_JOB = f"-niter 5 -mgain 0.5 -weight natural {FRAME}"
SPACE_CALLS = ("write", "pwrite64", "fallocate")
CALLS = (*SPACE_CALLS, "linkat", "rename", "renameat", "fsync")
STARTS = ("fresh", "used")


def command(arguments):
    return [SKYWEFT, *arguments.split()]


def run(folder, arguments):
    done = subprocess.run(command(arguments), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}: {done.stderr}"


def traced(folder, *options):
    """The job's status and system calls. LeakSanitizer cannot work under a tracer."""
    log = Path(f"{folder}.trace")
    calls = "trace=" + ",".join(f"?{call}" for call in CALLS)
    words = ["strace", "-f", "-y", "-o", log, "-s", "300", "-e", calls, *options, *command(JOB)]
    asan = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    environment = os.environ | {"ASAN_OPTIONS": asan}
    done = subprocess.run(words, cwd=folder, capture_output=True, env=environment)
    return done.returncode, log.read_text()


def contents(folder):
    """Each image's pixels and each column's values, as bytes. A marked column is None."""
    found = {}
    for path in folder.glob("*.fits"):
        data = path.read_bytes()
        found[path.name] = data[data.index(b"END".ljust(80)) :].lstrip(b"END ")
    for path in folder.glob("*.h5"):
        with h5py.File(path) as file:
            found[path.name] = [
                table["val"][()].tobytes()
                for table in file["sol000"].values()
                if isinstance(table, h5py.Group)
            ]
    with tables.table(str(folder / "a.ms"), ack=False) as table:
        found["info"] = table.info()["type"]
        for name in set(table.colnames()) - {"FLAG_CATEGORY"}:
            marked = MARK in table.colkeywordnames(name)
            found[name] = None if marked else np.asarray(table.getcol(name)).tobytes()
    return found


def check_remains(folder, start):
    """Everything is as it was, or as it should become. Returns what is worth counting."""
    found, notes = contents(folder), []
    assert set(BEFORE[start]) <= set(found), "something is lost"
    for name, value in found.items():
        if name in ("MODEL_DATA", "CORRECTED_DATA") and value is None:
            notes.append("left the column marked")
        else:
            assert value in (BEFORE[start].get(name), AFTER[name]), f"{name} is damaged"
    for name in set(os.listdir(folder)) - set(found) - {"a.ms"}:
        if name.endswith(".checkpoint"):
            notes.append("left a checkpoint")
        else:
            assert name.endswith(".skyweft-part"), f"{name} is a stray file"
            notes.append("left a draft for the next run to remove")
    return notes


def signal_at(folder, number, delay):
    job = subprocess.Popen(command(JOB), cwd=folder, stderr=subprocess.DEVNULL)
    time.sleep(delay)
    job.send_signal(number)
    assert job.wait() in (0, -number), f"status {job.returncode}"
    return ["struck"] if job.returncode else []


def kill_at(folder, call, _, done):
    status, _ = traced(folder, "-e", f"inject={call}:signal=KILL:when={done[call] + 1}")
    assert status == -signal.SIGKILL or (threaded and status == 0), f"status {status}"
    return ["struck"] if status else []


def fill_disk_at(folder, call, path, done):
    """Only one pwrite fails, since the others overwrite table.lock and need no room."""
    faults = [f"{name}:when={done[name] + 1}+" for name in ("write", "fallocate")]
    faults += [f"{call}:when={done[call] + 1}"] if call == "pwrite64" else []
    status, log = traced(folder, *(f"--inject={fault}:error=ENOSPC" for fault in faults))
    if threaded and "INJECTED" not in log:
        return []
    # Another program would have to take the room in the instant after it was tried.
    in_set = (
        re.search(r"write\(\d+<[^>]*/a\.ms/.*ENOSPC", log)
        if threaded
        else call == "write" and "/a.ms/" in path
    )
    if in_set and status == -signal.SIGABRT:
        return ["struck", "aborted inside casacore"]
    assert status == 1, f"status {status}"
    assert re.search(r"write\(2<.*(p-|a\.ms).*No space", log), log[-700:]
    return ["struck"]


def copy_of(start):
    return shutil.copytree(ROOT / start, Path(tempfile.mkdtemp(dir=ROOT)), dirs_exist_ok=True)


def trial(case):
    start, fault, *arguments = case
    folder = copy_of(start)
    try:
        notes = fault(folder, *arguments)
        if not notes:
            return ["finished first"]
        notes += check_remains(folder, start)
        run(folder, JOB)
        assert contents(folder) == AFTER, "the next run gave another result"
        assert all(name == "a.ms" or name in AFTER for name in os.listdir(folder)), "a file stays"
        return notes
    except (AssertionError, RuntimeError) as error:
        print(f"{start}, {arguments[:2]}: {error}", flush=True)
        return ["FAILED"]
    finally:
        shutil.rmtree(folder)


def call_cases(fault, calls):
    for start in STARTS:
        folder = copy_of(start)
        by_thread = collections.defaultdict(collections.Counter)  # as strace counts
        for thread, call, path in re.findall(r"^(\d+) +(\w+)\(([^,)]*)", traced(folder)[1], re.M):
            done = by_thread[thread]
            needs_room = "table.lock" not in path and "/dev/null" not in path
            if call in calls and (needs_room or fault is kill_at):
                yield start, fault, call, path, done.copy()
            done[call] += 1


def strike(pool, kind, count, seconds):
    tally, chance = collections.Counter(), random.Random(1)
    if kind != "random":
        fault, calls = {"kill": (kill_at, CALLS), "full": (fill_disk_at, SPACE_CALLS)}[kind]
        cases = list(call_cases(fault, calls))
        cases = chance.sample(cases, count or len(cases))
        return collections.Counter(note for notes in pool.map(trial, cases, 1) for note in notes)
    while (left := count - tally["struck"] - tally["FAILED"]) > 0:
        signals = chance.choices((signal.SIGKILL, signal.SIGTERM), (3, 1), k=left)
        cases = [(chance.choice(STARTS), signal_at, s, chance.uniform(0, seconds)) for s in signals]
        tally.update(note for notes in pool.map(trial, cases, 1) for note in notes)
    return tally


if __name__ == "__main__":
    SKYWEFT = os.path.abspath(shutil.which(sys.argv[1]))
    if threaded := sys.argv[2] == "threaded":
        del sys.argv[2]
        JOB += f" {THREADED} {CHANNELS}"
        EARLIER_JOB += f" {CHANNELS}"
        os.environ["OMP_THREAD_LIMIT"] = "1"  # sums keep their order, and results their bits
    with tempfile.TemporaryDirectory() as scratch:
        ROOT = Path(scratch)
        (ROOT / "fresh").mkdir()
        run(ROOT / "fresh", "simulate -times 2 -channels 4 -points 3 -size 64 -scale 20asec a.ms")
        run(shutil.copytree(ROOT / "fresh", ROOT / "used"), EARLIER_JOB)
        whole, began = shutil.copytree(ROOT / "fresh", ROOT / "whole"), time.monotonic()
        run(whole, JOB)
        took = time.monotonic() - began
        BEFORE, AFTER = {start: contents(ROOT / start) for start in STARTS}, contents(whole)
        with multiprocessing.get_context("fork").Pool() as workers:
            failures = 0
            for kind, count in (argument.split("=") for argument in sys.argv[2:]):
                notes = strike(workers, kind, int(count), took)
                print(*(f"{kind}: {n} {note}" for note, n in notes.most_common()), sep="\n")
                failures += notes["FAILED"]
    sys.exit(failures > 0)
