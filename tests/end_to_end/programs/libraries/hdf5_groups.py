"""h5py. With an argument, only one rank makes a collective call, or the ranks' rows overlap."""

import sys

import h5py
from mpi4py import MPI

fault = sys.argv[1] if len(sys.argv) > 1 else None
rank = MPI.COMM_WORLD.rank
with h5py.File("groups.h5", "w", driver="mpio", comm=MPI.COMM_WORLD) as file:
    rows = file.create_dataset("rows", (MPI.COMM_WORLD.size + 1, 8), "i4")
    rows[rank:rank + (2 if fault == "overlap" else 1)] = rank  # <- overlap
    file.create_group(f"rank{rank}" if fault == "name" else "results")  # <- name
