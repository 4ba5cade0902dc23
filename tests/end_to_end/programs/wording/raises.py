"""Leaves a window behind: by an exception if it has an argument, and else by forgetting it."""

import sys

from mpi4py import MPI

window = MPI.Win.Allocate(8)
window.Fence()
if sys.argv[1:]:
    raise ValueError(sys.argv[1])
