"""Measures the recording of Debian's NWChem, which runs on Global Arrays and ARMCI-MPI."""

import tempfile
from pathlib import Path

from bench.figures import MEGABYTE, print_figure
from bench.recording import measure
from tools.mpi_library import OPEN_MPI

WATER = """\
start water
geometry units angstrom
  O 0  0       0.1173
  H 0  0.7572 -0.4692
  H 0 -0.7572 -0.4692
end
basis
  * library cc-pvdz
end
tce
  ccsd
end
task tce energy
"""


def compare(rmacheck: str, rounds: int) -> None:
    launcher = ["env", "OMP_NUM_THREADS=1", *OPEN_MPI.launcher(2)]
    program = ["nwchem.openmpi", "water.nw"]
    ratios, rates = [], []
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        folder = Path(name)
        (folder / "water.nw").write_text(WATER)
        for _ in range(rounds):
            native = measure(launcher, program, folder)
            recorded = measure([rmacheck, "record", "-o", "trace", "--", *launcher], program,
                               folder)
            size = sum(file.stat().st_size for file in (folder / "trace").iterdir())
            ratios.append(recorded.seconds / native.seconds)
            rates.append(size / MEGABYTE / native.cpu_seconds)
    print("\nNWChem, water with TCE, 2 ranks")
    print_figure("recording / native", ratios, 1.5)
    print_figure("trace, MB a CPU second", rates, 4)
