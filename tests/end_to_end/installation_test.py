"""The packages, and a project outside that uses an installation from CMake and from Bazel."""

import contextlib
import shutil
import tarfile
import tempfile
from pathlib import Path

from tests.end_to_end.harness import BUILT, CASES, ROOT, EndToEndTest, under_each_library
from tools.package import write_binaries

RACY = CASES / "strided-puts.bad.c"
# Bazel takes this folder for another project, and so cannot list it among a test's files.
OFFLINE = (ROOT / "tools/install").resolve().with_name("offline")
BUILDS = [
    ({"CMakeLists.txt": "project(app C)\nfind_package(MPI REQUIRED)\nadd_executable(app app.c)\n"},
     "cmake -B build && cmake --build build"),
    ({"configure.ac": "AC_INIT(app, 1)\nAC_PROG_CC\nAC_CHECK_FUNC(MPI_Init,, [exit 1])\n"
                      "AC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n",
      "Makefile.in": "app: ../app.c\n\t@CC@ @CFLAGS@ $< -o $@\n"},
     "autoconf && mkdir build && cd build && ../configure && make"),
    ({"meson.build": "project('app', 'c')\nexecutable('app', 'app.c')\n"},
     "meson setup build && meson compile -C build"),
]


def sources_with_blank_manual(folder):
    """What tools/install takes. The real manual is left to docs_test.py, so that a change to it
    does not rerun these tests."""
    for name in "tools", "docs":
        (folder / name).mkdir(parents=True)
    for name in "tools/install", "LICENSE", "api", "examples", "models", "share", "traces":
        (folder / name).symlink_to(ROOT / name)
    for name in "CHANGELOG.md", "README.md", "docs/page.md", "docs/picture.png":
        (folder / name).touch()
    return folder


@under_each_library
class Moving:
    def test_installation_works_after_a_move_to_an_awkward_path(self):
        sources = sources_with_blank_manual(self.folder / "sources")
        installed = self.execute(sources / "tools/install", BUILT, "prefix")
        self.assertEqual(installed.returncode, 0, installed.stderr)
        moved = (self.folder / "prefix").rename(self.folder / "my tools: new")
        self.binary = moved / "bin/rmacheck"
        self.assert_found(self.run_job(self.build(RACY, 3)), ["rma-race"], RACY)
        self.assertEqual(list(self.folder.rglob(".rmacheck-*")), [])


class Installation(EndToEndTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="rmacheck-packages-")
        cls.addClassCleanup(scratch.cleanup)
        with contextlib.chdir(sources_with_blank_manual(Path(scratch.name, "sources"))):
            cls.deb, cls.tarball = write_binaries(BUILT, Path(scratch.name))

    def unpack(self):
        with tarfile.open(self.tarball) as archive:
            archive.extractall(self.folder / "my tools")
        (prefix,) = (self.folder / "my tools").iterdir()
        return prefix

    def assert_works(self, prefix):
        self.binary = prefix / "bin/rmacheck"
        self.assert_found(self.run_job(self.build(RACY, 3)), ["rma-race"], RACY)
        model = self.rmacheck("check", prefix / "share/rmacheck/models/mcs_lock.rma")
        self.assertEqual(model.returncode, 0, model.stdout + model.stderr)
        for name in "man/man1/rmacheck.1", "bash-completion/completions/rmacheck":
            self.assertIn("explore", (prefix / "share" / name).read_text())

    def test_tarball(self):
        self.assert_works(self.unpack())

    def test_deb(self):
        self.assertRegex(self.execute("dpkg-deb", "--field", self.deb, "Depends").stdout,
                         "libdw.*libfmt.*libtbb")
        self.execute("dpkg-deb", "--extract", self.deb, "my root")
        self.assert_works(self.folder / "my root/usr")

    def start_project(self):
        prefix = self.unpack()
        self.folder /= "project"
        shutil.copytree(ROOT / "tests/end_to_end/outside_project", self.folder)
        shutil.copy(RACY, self.folder / "racy.c")
        shutil.copy(CASES / "strided-puts.ok.c", self.folder / "correct.c")
        return prefix

    def test_cmake_package_and_library(self):
        prefix = self.start_project()
        shutil.copy(prefix / "share/rmacheck/examples/count_calls.cc", self.folder)
        for options in (("-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Debug",
                         f"-DMPI_EXECUTABLE_SUFFIX=.{self.library.name}"), ("--build", "build")):
            result = self.execute("cmake", *options)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        output = self.execute("ctest", "--test-dir", "build", "--output-on-failure").stdout
        self.assertRegex(output, r"(?s)correct \.+ +Passed.*racy \.+\*+Failed.*error\[rma-race\]")
        self.assertRegex(output, r"(?s)swept \.+\*+Failed.*error\[rma-race\].*of ranks 3\.\.4")
        sarif = (self.folder / "build/rmacheck/racy/report.sarif").read_text()
        self.assertIn('"uri": "racy.c"', sarif)
        counted = self.execute("build/count_calls", "build/rmacheck/racy/trace")
        self.assertEqual(counted.returncode, 1, counted.stderr)
        for line in "\n2 MPI_Put\n", "racy.c:23: rma-race\n", "racy.c:25: rma-race\n":
            self.assertIn(line, counted.stdout)
        self.assertEqual(self.execute("build/count_calls", "absent").returncode, 2)

    def test_compiler_wrapper_in_each_build_system(self):
        prefix = self.unpack().rename(self.folder / "prefix")
        self.environment |= {"PATH": f"{prefix}/bin:{self.environment['PATH']}",
                             "CC": "rmacheck-mpicc", "RMACHECK_MPICC": self.library.compiler(RACY)}
        for number, (files, command) in enumerate(BUILDS):
            with self.subTest(command):
                project = self.folder / str(number)
                project.mkdir()
                shutil.copy(RACY, project / "app.c")
                for name, text in files.items():
                    (project / name).write_text(text)
                built = self.execute("sh", "-c", f"cd {number} && {command}")
                self.assertEqual(built.returncode, 0, built.stdout + built.stderr)
                verdict = self.verdict("run", "-n", 3, "--", project / "build/app")
                self.assertIn("of loads and stores", verdict.output)
                self.assertEqual(verdict.findings[0]["kind"], "rma-race")

    def test_bazel_rule(self):
        prefix = self.start_project()
        for name in "BUILD", "WORKSPACE":
            text = (self.folder / f"{name}.in").read_text()
            (self.folder / name).write_text(text.format(prefix=prefix, mpi=self.library.name))
        shutil.copytree(OFFLINE, self.folder / "offline")
        (self.folder / ".bazelignore").write_text("offline\n")
        settings = [f"--test_env={name}" for name in self.environment
                    if name.startswith(("OMPI_", "UCX_"))]
        self.environment.pop("TEST_TMPDIR", None)
        result = self.execute("bazel", "--batch", f"--output_user_root={self.folder.parent}/bazel",
                              "test", "--spawn_strategy=local", "--local_test_jobs=1",
                              "--experimental_repository_disable_download", *settings, "//:all")
        self.assertRegex(result.stdout, r"(?s)correct_test +PASSED.*racy_test +FAILED",
                         result.stderr)
        for name in "racy_test", "swept_test":
            junit = (self.folder / f"bazel-testlogs/{name}/test.xml").read_text()
            self.assertIn("rma-race at", junit)
