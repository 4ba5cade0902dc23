"""Debian's MPICH under another name, as a vendor's build has."""

import subprocess
from pathlib import Path

from tools.mpi_library import MPICH


class RenamedMpich:
    ORIGINAL, SONAME = "libmpich.so.12", "libmpi_c.so.12"  # Of one length, so no offset changes.
    name = "renamed"
    launcher = MPICH.launcher

    def __init__(self, folder):
        def words_of(*command):
            return subprocess.check_output(["mpicc.mpich", *command], text=True).split()

        original = Path(words_of(f"-print-file-name={self.ORIGINAL}")[0])
        library = folder / self.SONAME
        library.write_bytes(original.read_bytes().replace(self.ORIGINAL.encode() + b"\0",
                                                          self.SONAME.encode() + b"\0"))
        self.flags = [word for word in words_of("-show") if word.startswith("-I")]
        self.flags += [library, f"-Wl,-rpath,{folder}"]

    def build(self, source, program, *flags, rmacheck=None):
        command = ["cc", source, "-o", program, *flags, *self.flags]
        subprocess.run(([rmacheck, "cc"] if rmacheck else []) + command, check=True)
