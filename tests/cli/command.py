"""Runs the built command on text traces, in a folder of the test's own. It needs no MPI."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

RMACHECK = Path(os.environ.get("RMACHECK", "cli/rmacheck")).absolute()
HEADER = "rmacheck-trace 1\nranks 3\n"

RACE = HEADER + """\
*: init
*: malloc addr=0x1000 size=16 at=app.c:10
*: win_create new=w addr=0x1000 size=16 unit=4 at=app.c:11
*: barrier at=app.c:12
1,2: win_lock win=w target=0 at=app.c:20
1: put win=w target=0 disp=1 addr=0x2000 count=2 type=int at=app.c:21
2: get win=w target=0 disp=2 addr=0x2000 count=2 type=int at=app.c:22
1,2: win_unlock win=w target=0 at=app.c:23
*: win_free win=w at=app.c:30
*: free addr=0x1000 at=app.c:31
*: finalize
"""
CLEAN = RACE.replace("disp=1", "disp=0")
LEAK = "0: type_contiguous new=t old=int at=app.c:5\n"
WARNING = CLEAN.replace("*: init\n", "*: init\n" + LEAK)
UNMODELLED = "0: unmodelled call=MPI_Comm_spawn at=app.c:40\n*: finalize\n"
INCONCLUSIVE = CLEAN.replace("*: finalize\n", UNMODELLED)

# The sends were buffered in this run, but need not be.
PREDICTED = HEADER + """\
0: send dest=1 at=app.c:1
1: send dest=0 at=app.c:2
0: recv source=1
1: recv source=0
"""

# A name that means something in HTML, XML, JSON, DOT and a terminal, and is not UTF-8.
HOSTILE = RACE.replace(
    "at=app.c:21",
    r'at="</script><img src=x onerror=document.title=1>]]>&amp;\"\\\x1b\xc2\x9b\xff.c:21"')
APP = "".join(f"  statement({line});\n" for line in range(1, 41))


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def rmacheck(self, *arguments, answers=""):
        return subprocess.run([RMACHECK, *arguments], cwd=self.folder, input=answers, text=True,
                              errors="replace", capture_output=True)

    def on(self, trace, command, *options, answers=""):
        (self.folder / "app.rmt").write_text(trace)
        return self.rmacheck(command, "app.rmt", *options, answers=answers)

    def report(self, trace, *options, command="check"):
        self.on(trace, command, "--json", "report.json", *options)
        return json.loads((self.folder / "report.json").read_text())
