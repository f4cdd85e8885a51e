"""Makes an antenna of a MeasurementSet deaf: its baselines hold only noise."""

import sys

import numpy as np
from casacore import tables

with tables.table(sys.argv[1], readonly=False, ack=False) as table:
    data, deaf = table.getcol("DATA"), int(sys.argv[2])
    noise = np.random.default_rng(1).normal(size=(*data.shape, 2)) @ [1, 1j]
    rows = (table.getcol("ANTENNA1") == deaf) | (table.getcol("ANTENNA2") == deaf)
    data[rows] = 0.05 * noise[rows]
    table.putcol("DATA", data)
