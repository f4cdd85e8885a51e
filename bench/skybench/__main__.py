"""Run skyweft and its peers in turn, and write a table, JSON and a plot."""

import argparse
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from . import (
    calls,
    catalogue,
    ducc,
    facets,
    gains,
    heavy,
    jobs,
    planes,
    ranks,
    scaling,
    selfcal,
    stages,
)
from .library import BUILD
from .results import Measure, Race, Results

SECTIONS: dict[str, Callable[[Path, int], Iterable[Race | Measure]]] = {
    "calls": calls.measure,
    "hard": calls.measure_hard,
    "double": calls.measure_double,
    "stages": stages.measure,
    "scaling": scaling.measure,
    "jobs": jobs.measure,
    "heavy": heavy.measure,
    "planes": planes.measure,
    "facets": facets.measure,
    "gains": gains.measure,
    "selfcal": selfcal.measure,
    "catalogue": catalogue.measure,
    "ranks": ranks.measure,
}


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def wsclean_version() -> str:
    named = re.search(r"version (\S+)", subprocess.getoutput("wsclean -version"))
    return named[1] if named else "not found"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--folder", type=Path, default=BUILD / "bench", help="for data and results")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")

    args.folder.mkdir(parents=True, exist_ok=True)
    machine = {"processor": processor(), "threads": args.threads, "ducc": ducc.description()}
    machine["wsclean"] = wsclean_version()
    print(machine)
    results = Results(args.folder, machine)
    for section in args.sections or SECTIONS:
        for result in SECTIONS[section](args.folder, args.threads):
            results.add(result)
    if results.races:
        results.plot()
    print(f"The results are {args.folder}/results.*")


if __name__ == "__main__":
    main()
