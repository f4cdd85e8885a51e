"""A MeasurementSet among other programs and jobs, and the mark of an incomplete column."""

import signal

import numpy as np
from casacore import tables
from ms_sets import (
    CLEAN,
    DATA,
    FRAME,
    MARK,
    ROWS,
    edit,
    finish,
    holds_model,
    image,
    is_marked,
    label,
    new_set,
    put,
    refuse,
    run,
    run_cases,
    start,
)


def _start_waiting(arguments):
    job = start(arguments)
    assert "waiting for the" in (said := job.stderr.readline()) and "lock" in said, said
    return job


def _leave_unfinished(name, flags):
    """The job stops before the next set, whose lock is held here."""
    with tables.table(other := new_set(), ack=False) as table:
        table.lock(write=False)
        job = _start_waiting(f"-predict-sources 5.txt {flags} {name} {other}")
        job.kill()
        job.communicate()
    assert is_marked(name)


def a_reader_waits_for_a_writer():
    with edit(name := new_set()) as table:
        table.putcol("DATA", 3 * DATA)
        stopped = _start_waiting(f"{FRAME} {name}")
        stopped.send_signal(signal.SIGTERM)
        stopped.communicate(timeout=10)
        assert stopped.returncode == -signal.SIGTERM
        job = _start_waiting(f"{CLEAN} {FRAME} {name}")
    finish(job)
    image(f"-data-column MODEL_DATA {name}", flux=3)


def a_change_while_reading_is_an_error():
    first, second = new_set(), new_set()
    with edit(second) as table:
        table.lock()
        job = _start_waiting(f"{FRAME} {first} {second}")
        put(first, DATA=3 * DATA)
    finish(job, f"{first}: another program changed DATA", status=1)


def an_open_table_elsewhere_sees_the_model():
    run(f"-predict-sources 2.txt {(name := new_set())}")
    with tables.table(name, ack=False) as table:
        assert table.getcell("MODEL_DATA", 0)[0, 0] == 2
        table.unlock()
        run(f"-predict-sources 5.txt {name}")
        assert table.getcell("MODEL_DATA", 0)[0, 0] == 5


def jobs_share_sets_in_any_order():
    names = [new_set() for _ in range(3)]
    jobs = [
        start(f"-predict-sources {flux}.txt -channel-range {c} {c + 1} {' '.join(names[::step])}")
        for c, (flux, step) in enumerate([(2, 1), (5, -1)] * 2)
    ]
    for job in jobs:
        said = job.communicate(timeout=120)[1]
        assert job.returncode == 0, said
    assert all(holds_model(name, [2, 5, 2, 5]) and not is_marked(name) for name in names)


def only_what_is_rewritten_loses_its_mark():
    name = new_set()
    put(f"{name}/FIELD", 1, PHASE_DIR=[[[1.0, 0.5]]] * 2)
    put(name, FIELD_ID=np.arange(ROWS) % 2)
    run(f"-predict-sources 2.txt {name}")
    for part, rest in (
        ("-channel-range 0 3", "-channel-range 3 4"),
        ("-interval 1 6", "-interval 0 1"),
        ("-field 1", "-field 0"),
        ("-maxuvw-m 200", "-minuvw-m 200"),
    ):
        label(name, "MODEL_DATA", **{MARK: True})  # as the first release leaves it
        run(f"-predict-sources 2.txt {part} {name}")
        assert is_marked(name), part
        run(f"-predict-sources 2.txt {rest} {name}")
        assert not is_marked(name), rest
    _leave_unfinished(name, "-channel-range 1 3")
    image(f"-niter 9 -mgain 0.9 -field all -pol xx {name}", flux=1.2)
    refuse(f"-subtract-model {name}", "half written")
    run(f"-predict-sources 5.txt -channel-range 1 3 {name}")
    assert not is_marked(name)


run_cases(globals())
