"""Every function of the installed shmem.h has a row in the recorder's table, with its arguments."""

import re
import unittest

from tests.end_to_end.harness import ROOT, EndToEndTest
from tools.mpi_library import OPEN_SHMEM

TABLE = """
#define CALL(name, routine, op, form, layout, ...) @ name routine layout
#define TYPED(...) CALL(__VA_ARGS__)
#define QUERY(...) CALL(__VA_ARGS__)
#include "recorder/shmem_calls.def"
"""
# They only give numbers, and programs have variables of these names.
HARMLESS_WITHOUT_A_ROW = {"my_pe", "num_pes"}


@unittest.skipUnless(OPEN_SHMEM.installed, "Open MPI is not installed")
class ShmemCallsTest(EndToEndTest):
    library = OPEN_SHMEM

    def preprocess(self, text, *flags):
        (self.folder / "text.c").write_text(text)
        result = self.execute("oshcc", "-E", *flags, f"-I{ROOT}", "text.c")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_every_function_has_a_row(self):
        rows = {name: (routine, len("".join(re.findall(r'"(.*?)"', layout))))
                for name, routine, layout in re.findall(r"@ (\w+) (\w+)([^@]*)",
                                                        self.preprocess(TABLE, "-P"))}
        header = self.preprocess("#include <shmem.h>\n#include <shmemx.h>\n")
        parts = re.split(r'^# \d+ "(.*)".*', header, flags=re.MULTILINE)
        own = "".join(text for file, text in zip(parts[1::2], parts[2::2]) if "shmem" in file)
        declared = dict(re.findall(r"(\w+) *\(([^;(){}]*)\) *;", own))
        self.assertGreater(len(declared), 800)
        self.assertEqual(declared.keys() - rows.keys(), HARMLESS_WITHOUT_A_ROW)
        for name in declared.keys() & rows.keys():
            routine, letters = rows[name]
            if routine in ("kOperation", "kCollective", "kOneWord", "kLock"):
                arguments = 0 if declared[name] == "void" else declared[name].count(",") + 1
                self.assertEqual(letters, arguments, name)

    def test_an_unmodelled_function_is_reported(self):
        source = self.folder / "extension.c"
        source.write_text("""#include <shmem.h>
            __attribute__((weak)) void shmemx_putmem_ct(void);
            int main(void) { shmem_init(); if (shmemx_putmem_ct) shmemx_putmem_ct();
                             shmem_finalize(); }""")
        self.build(source, 2)
        self.assert_inconclusive(self.verdict("run", "-n", 2, "--", "./app"), "shmemx_putmem_ct")
