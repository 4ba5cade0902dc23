"""What a person at a terminal gets: help, suggestions, colour, source lines and Ctrl-C."""

import os
import pty
import re
import signal
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.cli.command import APP, CLEAN, HOSTILE, RACE, RMACHECK, CommandTest

GENERATE = Path("bench/generate").absolute()


class Terminal(CommandTest):
    def on_terminal(self, trace, **variables):
        (self.folder / "app.rmt").write_text(trace)
        ours, theirs = pty.openpty()
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm"} | variables
        with subprocess.Popen([RMACHECK, "check", "app.rmt"], cwd=self.folder, stdout=theirs,
                              env=environment), open(ours, "rb", buffering=0) as screen:
            os.close(theirs)
            text = b""
            with suppress(OSError):  # That is how a terminal ends.
                while block := screen.read(4096):
                    text += block
        return text.decode(errors="replace")

    def commands(self):
        return re.findall(r"^  ([a-z]+) ", self.rmacheck("--help").stdout, re.M)

    def test_every_command_has_help_with_an_example(self):
        self.assertGreaterEqual(len(self.commands()), 11)
        for command in self.commands():
            self.assertIn(f"Example: rmacheck {command} ", self.rmacheck(command, "--help").stdout)
        self.assertRegex(self.rmacheck("--version").stdout, r"^rmacheck \d+\.\d+\.\d+\n$")

    def test_mistyped_words_get_a_suggestion(self):
        for words, meant in ((["chek", "a"], "check"), (["check", "--stirct", "a"], "--strict"),
                             (["run", "--jsno=a", "--", "--htlm"], "--json"),
                             (["check", "-json", "a", "b"], "--json"),
                             (["explain", "rma_race"], "rma-race"), (["--verison"], "--version")):
            result = self.rmacheck(*words)
            self.assertEqual(result.returncode, 2)
            self.assertIn(f"did you mean '{meant}'?", result.stderr)

    def test_every_kind_is_explained(self):
        kinds = [line.split()[0] for line in self.rmacheck("explain").stdout.splitlines()]
        self.assertEqual(len(kinds), 16)
        for kind in kinds:
            self.assertRegex(self.rmacheck("explain", kind).stdout, f"(?s)^{kind}: .*For example")
        self.assertIn("MPI_File_sync", self.rmacheck("explain", "file-race").stdout)

    def test_man_page_renders_with_every_command(self):
        page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], text=True, check=True,
                              input=self.rmacheck("man-page").stdout, capture_output=True)
        self.assertEqual(page.stderr, "")
        for words in *(f"Example: rmacheck {name}" for name in self.commands()), "--sarif FILE":
            self.assertIn(words, " ".join(page.stdout.split()))

    def test_bash_completes(self):
        script = self.rmacheck("bash-completion").stdout + """
            COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rmacheck; echo "${COMPREPLY[*]}" """
        for typed, offered in (("ex", "explore explain"), ("check --sa", "--sarif"),
                               ("explain d", "double-free deadlock"), ("run -- mpiexec --h", "")):
            output = subprocess.check_output(["bash", "-c", script, "", "rmacheck", *typed.split()])
            self.assertEqual(output.decode().strip(), offered)

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertIn("\033[1;31merror[rma-race]\033[0m", self.on_terminal(RACE))
        self.assertIn("\033[1;32mrmacheck: clean", self.on_terminal(CLEAN, NO_COLOR=""))
        for text in (self.on_terminal(RACE, NO_COLOR="1"), self.on_terminal(RACE, TERM="dumb"),
                     self.on(RACE, "check").stdout, self.on_terminal(HOSTILE, NO_COLOR="1")):
            self.assertIn("error[rma-race]", text)
            self.assertNotRegex(text, "[\x1b\x9b]")

    def test_source_lines_come_from_the_root_alone(self):
        root = self.folder / "project"
        (root / ".git").mkdir(parents=True)
        (root / "build").mkdir()
        for name in "project/app.c", "project/.git/config", "secret":
            (self.folder / name).write_text(APP.replace("\n", "\r\n"))
        (root / "link.c").symlink_to("../secret")
        os.mkfifo(root / "pipe.c")
        outside, self.folder = self.folder / "secret", root / "build"
        for name, shown in (("app.c", True), (root / "app.c", True), ("../app.c", True),
                            (outside, False), ("../../secret", False), ("link.c", False),
                            (".git/config", False), ("pipe.c", False)):
            text = self.on(RACE.replace("at=app.c:21", f"at={name}:21"), "check", "--html",
                           "page.html").stdout
            self.assertEqual("        | statement(21);\n" in text, shown, name)
            page = (self.folder / "page.html").read_text()
            self.assertEqual("statement(18)" in page, shown, name)
        self.assertNotIn("statement", self.on(RACE, "check", "--source-root", ".").stdout)

    def test_witnesses_are_private(self):
        self.on(RACE, "check")
        self.assertEqual(stat.S_IMODE((self.folder / "rmacheck.out/1.rmt").stat().st_mode), 0o600)

    def test_two_runs_in_one_folder_keep_apart(self):
        inner = self.rmacheck("run", "--", RMACHECK, "run", "--", "true")
        self.assertIn("this run uses rmacheck.out.2", inner.stderr)
        inner = self.rmacheck("run", "-o", "out", "--", RMACHECK, "run", "-o", "out", "--", "true")
        self.assertIn("another rmacheck is using it", inner.stderr)

    def test_interrupted_check_reports_what_it_knows(self):
        subprocess.run([GENERATE, "trace", "all-to-all-atomics", "1024", "1000000"], check=True,
                       cwd=self.folder)
        with subprocess.Popen(["env", "--default-signal=INT", RMACHECK, "check", "trace"],
                              text=True, cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as check:
            status = Path(f"/proc/{check.pid}/status")
            while not int(re.search(r"SigCgt:\s+(\w+)", status.read_text())[1], 16) & 2:
                time.sleep(0.01)
            check.send_signal(signal.SIGINT)
            output, progress = check.communicate()
        self.assertEqual((check.returncode, progress), (3, ""))
        self.assertIn("the check was interrupted", output)
