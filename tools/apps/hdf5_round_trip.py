"""Writes interleaved columns of one HDF5 dataset collectively, and reads another rank's back."""

import hashlib
import sys

import h5py
import numpy
from mpi4py import MPI

ROWS, COLUMNS = 2048, 128
world = MPI.COMM_WORLD
whole = numpy.random.default_rng(1).random((ROWS, COLUMNS * world.size))
mine, next_ranks = (numpy.s_[:, rank * COLUMNS:(rank + 1) * COLUMNS]
                    for rank in (world.rank, (world.rank + 1) % world.size))

with h5py.File("table.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("table", whole.shape, whole.dtype)
    with dataset.collective:
        dataset[mine] = whole[mine]

with h5py.File("table.h5", "r", driver="mpio", comm=world) as file:
    dataset = file["table"]
    with dataset.collective:
        same = numpy.array_equal(dataset[next_ranks], whole[next_ranks])

if not world.allreduce(same, MPI.LAND):
    sys.exit("a rank read back something else")
if world.rank == 0:
    with h5py.File("table.h5", "r") as file:  # without MPI
        stored = file["table"][:]
    if not numpy.array_equal(stored, whole):
        sys.exit("the file holds something else")
    print("read back", hashlib.sha256(stored.tobytes()).hexdigest())
