#!/usr/bin/env bash
# Installs the last commit as a wheel and with `pip install git+file://`, each into a new virtual
# environment. Then it moves the source away, and runs the main job from another folder.
# It compiles skyweft twice, so `./dev test` leaves it out. CMAKE_ARGS reaches both builds.
set -euo pipefail
unset SKYWEFT_PREFIX PYTHONPATH LD_LIBRARY_PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$(dirname "$0")/../.." "$work/source"
cd "$work"

python3 -m venv wheel
wheel/bin/pip wheel --quiet --no-deps --no-cache-dir --wheel-dir dist ./source
wheel/bin/pip install --quiet dist/*.whl
python3 -m zipfile --list dist/*.whl
python3 -m venv git
git/bin/pip install --quiet --no-cache-dir "git+file://$work/source"
mv source moved

for way in wheel git; do
  mkdir "$work/run-$way"
  cd "$work/run-$way"
  PATH=$work/$way/bin:$PATH
  [[ $(command -v skyweft) == "$work/$way/bin/skyweft" ]]
  skyweft simulate field.ms >/dev/null
  skyweft -quiet -size 256 256 -scale 10asec -niter 2000 -mgain 0.8 -name command field.ms
  python -m skyweft --version
  python - <<'END'
import importlib.metadata
import pathlib
import sys

import numpy
import skyweft

package = pathlib.Path(skyweft.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
assert importlib.metadata.version("skyweft") == skyweft.__version__
assert {path.name for path in (package / "_native").iterdir()} == {"bin", "lib"}
result = skyweft.image("field.ms", size=256, scale="10asec", niter=2000, mgain=0.8)
fits = pathlib.Path("command-image.fits").read_bytes()
start = -(-(fits.index(b"END" + b" " * 77) + 80) // 2880) * 2880
written = numpy.frombuffer(fits, ">f4", 256 * 256, start).reshape(256, 256)
plane = result.statistics["main_plane"]
assert abs(result.main().data - written).max() < 1e-2 * plane["peak_jy"]
assert plane["peak_jy"] > 100 * plane["noise_jy"]
mapped = [line for line in open("/proc/self/maps") if "skyweft" in line.rpartition("/")[2]]
assert mapped and all(str(package.resolve()) in line for line in mapped)
print("peak", plane["peak_jy"], "Jy; devices", [device.id for device in skyweft.devices()])
END
  echo "$way: passed"
done
