"""Recording and playing on a big-endian machine: Debian's MPICH for s390x, under qemu-user."""

import subprocess
from functools import cache
from pathlib import Path

from tests.end_to_end.harness import CASES, EndToEndTest
from tests.sites.provisions import SCRATCH, build_bundle, s390x_mpich
from tools.mpi_library import MPICH

RACY = CASES / "flush-local-notify.bad.c"


def headers():
    return f"-I{s390x_mpich()}/usr/include/s390x-linux-gnu/mpich"


@cache
def installation():
    wrapper = Path(SCRATCH.name, "s390x-mpicxx")
    wrapper.write_text(f'#!/bin/sh\nexec s390x-linux-gnu-g++ {headers()} "$@"\n')
    wrapper.chmod(0o755)
    return build_bundle(Path(SCRATCH.name, "s390x"), wrapper) / "lib/rmacheck"


class S390x(EndToEndTest):
    library = MPICH

    def launcher(self, ranks):
        return [*MPICH.launcher(ranks), "qemu-s390x", "-L", s390x_mpich()]

    def test_each_call_has_its_own_line(self):
        subprocess.run(["s390x-linux-gnu-gcc", "-g", headers(), RACY, "-o", self.folder / "app",
                        "-Wl,--allow-shlib-undefined",
                        s390x_mpich() / "usr/lib/s390x-linux-gnu/libmpich.so.12"], check=True)
        preload = f"LD_PRELOAD={installation()}/librmacheck.so"
        self.assert_found(self.run_job([*self.launcher(3), "-E", preload, "./app"]), ["rma-race"],
                          RACY)

    def test_the_player_plays(self):
        verdict = self.conform("--player", installation() / "rmacheck-player", "--only", "files",
                               "--programs", 20)
        self.assert_clean(verdict)
        self.assertGreater(verdict.report["stats"]["compared_operations"], 0)
