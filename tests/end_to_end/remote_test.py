"""Ranks on another node are recorded. The node is this machine, behind a stand-in for ssh."""

import shlex
import unittest

from tests.end_to_end.harness import CASES, INCONCLUSIVE, EndToEndTest
from tools.mpi_library import MPICH, OPEN_MPI

# A loopback address that the launchers do not take for their own.
NODE = "127.0.0.2"
# As ssh does, it drops the environment and hands its arguments to a shell.
SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
shift
touch "$HOME/logged-in"
exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" sh -c "$*"
"""
# Each rank proves that it got the user's variable too.
RANK = ["sh", "-c", '[ "$GREETING" = hello ] && exec ./app']


class RemoteTest(EndToEndTest):
    def setUp(self):
        super().setUp()
        self.ssh = self.folder / "remote-shell"
        self.ssh.write_text(SSH)
        self.ssh.chmod(0o755)
        self.environment["GREETING"] = "hello"
        self.build(CASES / "strided-puts.ok.c", 3)

    def check_recorded(self, *options):
        """Runs the launcher within a script, where rmacheck cannot see its options."""
        command = [*self.library.launcher(3), *map(str, options), *RANK]
        (self.folder / "job").write_text(shlex.join(command))
        verdict = self.verdict("run", "-o", "it's $here", "--timeout", 60, "--", "sh", "job")
        self.assert_clean(verdict)
        self.assertTrue((self.folder / "logged-in").exists())


@unittest.skipUnless(MPICH.installed, "mpich is not installed")
class Hydra(RemoteTest):
    library = MPICH

    def test_forwards_the_environment(self):
        self.check_recorded("-launcher", "ssh", "-launcher-exec", self.ssh, "-hosts", NODE,
                            "-localhost", "127.0.0.1")


@unittest.skipUnless(OPEN_MPI.installed, "openmpi is not installed")
class OpenMpi(RemoteTest):
    library = OPEN_MPI

    def check_remote(self, *options):
        self.check_recorded("--mca", "plm_rsh_agent", self.ssh, "--host", f"{NODE}:3", *options)

    def test_beside_the_users_x_option(self):
        self.check_remote("-x", "GREETING")

    def test_beside_the_users_list_as_an_option(self):
        self.check_remote("--mca", "mca_base_env_list", "GREETING")

    def test_beside_the_users_list_in_the_environment(self):
        self.environment["OMPI_MCA_mca_base_env_list"] = "GREETING"
        self.check_remote()

    def test_exploring_is_inconclusive(self):
        verdict = self.explore([*self.library.launcher(3), "--mca", "plm_rsh_agent", self.ssh,
                                "--host", f"{NODE}:3", "./app"])
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("all run on this host", verdict.output)
