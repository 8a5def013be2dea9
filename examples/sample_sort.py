"""Sorts numbers that are spread over the ranks, with mpi4py and NumPy.

The lower-case calls send pickled objects and the capitalised ones send buffers. Both are sealed.

    mpirun -np 4 secmpi run python3 sample_sort.py [NUMBERS-PER-RANK]
"""

import sys

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
numbers = numpy.sort(numpy.random.default_rng(world.rank).integers(1 << 32, size=count))

# Rank 0 looks at a sample of everyone's numbers and gives each rank a range with a fair share.
samples = world.gather(numbers[::max(count // 64, 1)].tolist())
borders = None
if world.rank == 0:
    pool = sorted(number for sample in samples for number in sample)
    borders = [pool[len(pool) * rank // world.size] for rank in range(1, world.size)]
borders = world.bcast(borders)

outgoing = numpy.diff([0, *numpy.searchsorted(numbers, borders), count]).tolist()
incoming = world.alltoall(outgoing)
share = numpy.empty(sum(incoming), dtype=numbers.dtype)
world.Alltoallv([numbers, outgoing], [share, incoming])
share.sort()

# Nothing was lost or changed, and each rank's numbers come before the next rank's.
before, after = world.allreduce(int(numbers.sum())), world.allreduce(int(share.sum()))
ends = [end for pair in world.allgather(share[:1].tolist() + share[-1:].tolist()) for end in pair]
if before != after or ends != sorted(ends):
    sys.exit("the numbers are not sorted")
if world.rank == 0:
    print(f"sorted {count * world.size} numbers with sum {after}, from {ends[0]} to {ends[-1]}")
