"""A set that the calling program has open with python-casacore."""

import os

import numpy as np
import pytest
from casacore.tables import table

import skyweft

LOCK = """
import fcntl, sys
with open("field.ms/table.lock", "r+") as file:
    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1)
"""


@pytest.mark.parametrize("locking", ["default", "user"])
def test_it_sees_the_model(field, locking):
    os.symlink(field, "link.ms")
    with table("link.ms", ack=False, lockoptions=locking) as opened:
        opened.lock(write=False)
        ra, dec = np.degrees(table(f"{field}/FIELD", ack=False).getcell("PHASE_DIR", 0)[0])
        for flux in 2, 5:
            skyweft.predict_catalog(field, [{"ra_deg": ra, "dec_deg": dec, "flux_jy": flux}])
            assert np.allclose(opened.getcol("MODEL_DATA")[..., 0], flux)
        assert opened.haslock(write=False) and not opened.haslock(write=True)


def test_its_unflushed_data_are_imaged_and_its_lock_stays(field, python):
    def dirty():
        return skyweft.image(field, size=32, scale="20asec").main("dirty").data

    before = dirty()
    with table(field, readonly=False, ack=False) as opened:
        opened.putcol("DATA", 3 * opened.getcol("DATA"))
        assert np.allclose(dirty(), 3 * before, atol=1e-3 * before.max())
        assert "BlockingIOError" in python("-c", LOCK, check=False).stderr
