"""Runs the commands that the manual shows, page by page, as a shell would."""

import re
import shlex
import shutil
import unittest

from tests.end_to_end.harness import (BUILT, CLEAN, EXAMPLES, FINDINGS, OPEN_MPI, PROGRAMS, ROOT,
                                      EndToEndTest)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^    ((?:\w+=\".*|rmacheck|mpi\w+|make|srun) .*)$", re.M)

# Slurm is played by a launcher on this host, and conform is kept from using its whole minute.
STAND_INS = {
    "srun": 'n=4; while [[ $1 == --* ]]; do n=1; shift; done; exec mpiexec -n $n "$@"',
    "rmacheck": '[[ "$1 $2" == "conform --" ]] && set -- conform --programs 2 --only loops '
                '"${@:2}"; exec "$BINARY" "$@"',
}
WRAPPED = "mpicc", "mpicxx", "mpif90"
FILES = {
    "app.py": "from mpi4py import MPI\nMPI.Win.Allocate(8).Free()\n",
    "Makefile": "built: app.c\n\t$(CC) app.c -o built\ncheck:\n\tmpiexec -n 3 ./app\n",
    "CTestTestfile.cmake": "add_test(race mpiexec -n 3 ./app)\n",
    "../CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                         "add_executable(built build/app.c)\n",
}


def commands_of(page):
    text = page.read_text()
    return SHELL_BLOCK.findall(text) + COMMAND.findall(text)


def status_of(command):
    races = re.search(r"-n 3|ctest|make check|replay", command)
    return FINDINGS if races and not re.search("--suppressions|--baseline", command) else CLEAN


@unittest.skipUnless(OPEN_MPI.installed, "Debian's mpi4py needs Open MPI")
class Manual(EndToEndTest):
    def setUp(self):
        super().setUp()
        tools = self.folder / "bin"
        tools.mkdir()
        scripts = STAND_INS | {
            "mpiexec": f'exec {shlex.join(OPEN_MPI.launcher(1)[:-2])} "$@"',
            "python3": 'exec /usr/bin/python3 "$@"',
            **{name: f'exec {name}.openmpi "$@"' for name in WRAPPED},
            **{f"rmacheck-{name}": f'exec "$BINARY" cc {name} "$@"' for name in WRAPPED}}
        for name, script in scripts.items():
            (tools / name).write_text(f"#!/bin/bash\n{script}\n")
            (tools / name).chmod(0o755)
        self.environment |= {"PATH": f"{tools}:{self.environment['PATH']}",
                             "BINARY": str(self.binary), "SLURM_NNODES": "1",
                             "SLURM_JOB_ID": self.folder.name}
        self.addCleanup(shutil.rmtree, f"/tmp/app-{self.folder.name}", ignore_errors=True)
        self.top = self.folder

    def shell(self, command, status=CLEAN):
        result = self.execute("bash", "-ec", command)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result

    def start_project(self, name):
        self.folder = self.top / name / "build"
        self.folder.mkdir(parents=True)
        self.environment["SCRATCH"] = str(self.folder)
        shutil.copy(PROGRAMS / "documented.c", self.folder / "app.c")
        shutil.copytree(EXAMPLES, self.folder / "examples")
        (self.folder / "models").symlink_to(ROOT / "models")
        for file, text in FILES.items():
            (self.folder / file).write_text(text)
        self.shell("mpicc -g app.c -o app; cp app unit_tests; cp app lock_test")

    def test_every_command_works(self):
        pages = [page for page in PAGES if commands_of(page)]
        self.assertGreater(len(pages), 8)
        for page in pages:
            self.start_project(page.stem)
            if re.search(r"rmacheck conform app.trace", page.read_text()):
                self.shell("rmacheck record -o app.trace -- mpiexec -n 4 ./app")
            for command in commands_of(page):
                with self.subTest(f"{page.name}: {command}"):
                    self.shell(command, status_of(command))

    def test_first_screen_shows_a_real_report(self):
        self.start_project("first")
        build, run = commands_of(PAGES[0])[:2]
        self.shell(build)
        shown = re.search(r"^```text\n(.*?)^```$", PAGES[0].read_text(), re.M | re.S)[1]
        self.assertIn(shown, self.shell(run, FINDINGS).stderr)


class Installed(EndToEndTest):
    def test_an_installation_has_the_whole_manual(self):
        installed = self.execute(ROOT / "tools/install", BUILT, "prefix")
        self.assertEqual(installed.returncode, 0, installed.stderr)
        for file in *PAGES, *ROOT.glob("docs/*.png"), ROOT / "CHANGELOG.md":
            copy = self.folder / "prefix/share/doc/rmacheck" / file.relative_to(ROOT)
            self.assertEqual(copy.read_bytes(), file.read_bytes(), file)
