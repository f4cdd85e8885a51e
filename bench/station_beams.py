"""The built-in beams of stations, against PyPI's everybeam and mwa_hyperbeam.

    station_beams.py SKYWEFT SET [ELEMENT_MODEL|mwa]

A polarised source of 1 Jy is predicted in rings about the centre, in a copy of the set. The error
is the largest in any correlation, in Jy. With `mwa`, the set's stations are replaced by tiles.
"""

import importlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import erfa
import numpy as np
from casacore import tables

SKY = np.array([[1.3, -0.2 + 0.1j], [-0.2 - 0.1j, 0.7]])
DELAYS = [0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6]

Beam = Callable[[float, int, float, float, float], Any]  # time, station, frequency, RA, Dec


def tile_beam(path: Path) -> Beam:
    with tables.table(str(path), readonly=False, ack=False) as table:
        longitude, latitude, _ = erfa.gc2gd(1, table.ANTENNA.getcol("POSITION").mean(0))
        table.removekeyword("PHASED_ARRAY")
        column = tables.maketabdesc(tables.makearrcoldesc("DELAYS", 0))
        with tables.table(f"{path}/MWA_TILE_POINTING", column, nrow=1, ack=False) as pointing:
            pointing.putcell("DELAYS", 0, DELAYS)
            table.putkeyword("MWA_TILE_POINTING", pointing)
    with tables.table(f"{path}/SPECTRAL_WINDOW", readonly=False, ack=False) as table:
        table.putcol("CHAN_FREQ", table.getcol("CHAN_FREQ") * 0 + 180e6)
    # In 0.10.4 only this variant has the first row of dipoles in the north, as mwa_pb does.
    model = importlib.import_module("mwa_hyperbeam").AnalyticBeam(
        rts_behaviour=True, dipole_height=0.278
    )

    def beam(time: float, _: int, frequency: float, ra: float, dec: float) -> Any:
        turn = erfa.c2t06a(erfa.DJM0, time / 86400, erfa.DJM0, time / 86400, 0, 0)
        east, height = erfa.c2s(turn @ erfa.s2c(ra, dec))
        azimuth, elevation = erfa.hd2ae(longitude - east, height, latitude)
        jones = model.calc_jones(
            azimuth, np.pi / 2 - elevation, frequency, DELAYS, [1.0] * 16, latitude, True
        )
        return np.reshape(jones, (2, 2))[::-1]  # its first feed lies north and south

    return beam


def differential_beam(path: Path, centre: Any, element: list[str]) -> Beam:
    options = {"element_response_model": element[0]} if element else {}
    response = (
        importlib.import_module("everybeam").load_telescope(str(path), **options).station_response
    )
    return lambda t, s, f, ra, dec: np.linalg.solve(
        response(t, s, f, *centre), response(t, s, f, ra, dec)
    )


def compare(skyweft: str, path: Path, choice: list[str]) -> None:
    with tables.table(str(path), ack=False) as table:
        first, second, times, uvw = map(table.getcol, ("ANTENNA1", "ANTENNA2", "TIME", "UVW"))
        centre = table.FIELD[0]["PHASE_DIR"][0]
    tiles = choice == ["mwa"]
    beam = tile_beam(path) if tiles else differential_beam(path, centre, choice)
    with tables.table(f"{path}/SPECTRAL_WINDOW", ack=False) as table:
        frequency = table[0]["CHAN_FREQ"][-1]
    rows = np.flatnonzero((first != second) & np.isin(times, times[[0, -1]]))
    axes = erfa.rx(np.pi / 2 - centre[1], erfa.rz(np.pi / 2 + centre[0], np.eye(3)))
    sources = path.parent / "source.txt"
    for radius in np.radians([0.5, 1, 2, 3, 4, 6]) * (4 if tiles else 1):
        error, level = 0.0, 0.0
        for angle in 0.3 + np.arange(4) * np.pi / 2:
            cosines = erfa.s2c(angle, np.pi / 2 - radius)
            ra, dec = erfa.c2s(cosines @ axes)
            sources.write_text(
                "Format = Name, Type, Ra, Dec, I, Q, U, V\n"
                f"a,POINT,{ra:.12f}rad,{dec:.12f}rad,1,0.3,-0.2,0.1\n"
            )
            flags = "-quiet -grid-with-beam -facet-beam-update 1"
            flags += "" if tiles else " -use-differential-lofar-beam"
            subprocess.run([skyweft, *flags.split(), "-predict-sources", sources, path], check=True)
            with tables.table(str(path), ack=False) as table:
                found = table.getcol("MODEL_DATA")[rows, -1].reshape(-1, 2, 2)
            found /= np.exp(2j * np.pi * frequency / erfa.CMPS * uvw[rows] @ (cosines - [0, 0, 1]))[
                :, None, None
            ]
            left, right = (
                np.array([beam(times[r], int(end[r]), frequency, ra, dec) for r in rows])
                for end in (first, second)
            )
            wanted = left @ SKY @ right.conj().swapaxes(1, 2)
            error, level = (
                max(error, abs(found - wanted).max()),
                max(level, wanted.trace(0, 1, 2).real.mean() / 2),
            )
        print(f"{np.degrees(radius):4.1f} degrees out: beam {level:.2f}, error {error:.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare(sys.argv[1], shutil.copytree(sys.argv[2], Path(folder, "copy.ms")), sys.argv[3:])
