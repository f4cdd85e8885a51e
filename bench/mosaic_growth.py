"""Image DSA-110 drift scans of a quarter of an hour, an hour, and ten times the first.

Each gets the centre and the size that a dry run suggests. Time should grow in line with the
pointings, and memory with the image.

Usage: mosaic_growth.py SKYWEFT [FLAGS FOR IMAGING]
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STEP = 100
SCAN = f"-layout dsa -dec 16deg -drift -step {STEP} -channels 4 -beam -noise 0.05 -size 400"
IMAGE = (
    "-scale 25asec -field all -maxuv-l 1200 -weight briggs 0 -grid-with-beam -niter 2000 "
    "-mgain 0.8 -nmiter 1 -no-update-model-required"
)


def measure(skyweft: str, flags: list[str], minutes: int, folder: Path) -> None:
    pointings = 60 * minutes // STEP
    simulate = f"simulate {SCAN} -scale 25asec -times {pointings} scan.ms"
    subprocess.run([skyweft, *simulate.split()], cwd=folder, check=True, capture_output=True)
    job = [skyweft, *IMAGE.split(), *flags]
    dry = subprocess.run(
        [*job, "-dry-run", "scan.ms"], cwd=folder, check=True, capture_output=True, text=True
    )
    frame = re.search(r"-phase-centre \S+ \S+ -size (\d+) (\d+)", dry.stdout + dry.stderr)
    if not frame:
        sys.exit(f"The dry run suggested no image:\n{dry.stdout}{dry.stderr}")
    with subprocess.Popen([*job, *frame[0].split(), "-quiet", "scan.ms"], cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Imaging failed")
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"| {minutes} | {pointings} | {frame[1]} x {frame[2]} | {seconds:.1f} "
        f"| {seconds / pointings:.2f} | {usage.ru_maxrss / 1024:.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(
        "| Minutes | Pointings | Pixels | CPU seconds | For a pointing | MB |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for length in 15, 60, 150:
            measure(str(Path(sys.argv[1]).resolve()), sys.argv[2:], length, Path(scratch))
