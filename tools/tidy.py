"""Runs clang-tidy on source files, each one once, with the flags that the build gives it."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Left to find this by itself, clang-tidy would ignore a file that it cannot parse, and pass.
CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
# The analyser's default budget spends many seconds on each unrolled loop, and finds no more.
ANALYSER_FLAGS = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]
CLANG_FLAGS = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-error"]


def compiled_as(source: Path, compiled: set[Path]) -> Path | None:
    """The file that the compiler is given. For a *_simd.c that is its portable variant."""
    if source in compiled:
        return source
    variants = (path for path in compiled if path.name == source.name and "portable" in path.parts)
    return next((path for path in variants if f'"{source}"' in path.read_text()), None)


def tidy(build: Path, path: Path) -> bool:
    extra = [f"--extra-arg={flag}" for flag in ANALYSER_FLAGS + CLANG_FLAGS]
    if path.is_relative_to(CONFIG.parent / "tests"):  # the sanitizers see every line of these
        extra.append("--checks=-clang-analyzer-*")
    result = subprocess.run(
        ["clang-tidy", "--quiet", f"--config-file={CONFIG}", "-p", str(build), *extra, str(path)],
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    # A file that goes into several targets would be checked once for each.
    commands = json.loads((arguments.build / "compile_commands.json").read_text())
    entries = {Path(entry["file"]): entry for entry in commands}
    database = arguments.build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(entries.values())))

    sources = [path.resolve() for path in arguments.sources if path.suffix in (".c", ".cpp")]
    paths = [path for source in sources if (path := compiled_as(source, set(entries)))]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = sum(not passed for passed in pool.map(lambda path: tidy(database, path), paths))
    print(f"clang-tidy: {len(paths)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
