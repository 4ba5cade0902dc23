"""The limits of docs/limits.md. Past each, the refusal needs little memory and processor time."""

import os
import resource
import subprocess

from tests.cli.command import HEADER, RACE, RMACHECK, CommandTest

MILLION = "rmacheck-trace 1\nranks 1048576\n"
ONE_RANK = "ranks 1\n"

TRACES = {
    "from 1 to 1048576": "rmacheck-trace 1\nranks 1048577\n",
    "the number of threads": HEADER + "threads 0 2000000\n",
    "app:6:1: .* limit of 1 GiB": MILLION + "*: barrier\n" * 1000,
    "app:3:1: .* limit of 1 GiB": MILLION + "*: comm_split new=c group=0..1048575\n",
    "limit of 65,536 words": HEADER + "0: barrier" + " a" * 5_000_000,
    "limit of 1,024 frames": HEADER + "site 1 function=f\n" * 500_000,
}
MODELS = {
    "from 1 to 4096": "ranks 5000\n",
    "from 0 to 33554432": ONE_RANK + "window w: int[1000000000]\n",
    "nested too deeply": ONE_RANK + "const x = " + "(" * 100_000,
    "too long once its functions are inlined": ONE_RANK + "fn f0() { barrier }\n" + "".join(
        f"fn f{n + 1}() {{ f{n}(); f{n}() }}\n" for n in range(30)) + "each rank { f30() }\n",
    "limit of 16 MiB": "#" * (17 << 20),
    r"limit of 2\^21 words": ONE_RANK + "const x = [" + "1," * 8_000_000,
}


def cap():
    # A sanitizer reserves terabytes of addresses, and is slow.
    if "SANITIZED" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


class Limits(CommandTest):
    def assert_ends(self, status, message, *arguments, stdin=None):
        result = subprocess.run([RMACHECK, *arguments], cwd=self.folder, stdin=stdin,
                                preexec_fn=cap, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertRegex(result.stdout + result.stderr, message)

    def test_traces_and_models(self):
        for name, inputs in ("app", TRACES), ("app.rma", MODELS):
            for message, text in inputs.items():
                with self.subTest(message):
                    (self.folder / name).write_text(text)
                    self.assert_ends(2, message, "check", "-j1", name)

    def test_text_trace_that_is_too_large_is_not_read(self):
        with open(self.folder / "app", "w") as file:
            file.write(HEADER + "0: barrier\n" * 200_000)
            file.truncate(9 << 30)
        self.assert_ends(2, "limit of 8 GiB", "check", "app")

    def test_endless_input(self):
        (self.folder / "app.rmt").write_text(RACE)
        (self.folder / "app.rma").symlink_to("/dev/stdin")
        for message, arguments in (("not a text trace", ["/dev/stdin"]), ("16 MiB", ["app.rma"]),
                                   ("16 MiB", ["app.rmt", "--suppressions", "/dev/stdin"]),
                                   ("16 MiB", ["app.rmt", "--baseline", "/dev/stdin"])):
            with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
                self.assert_ends(2, message, "check", *arguments, stdin=endless.stdout)

    def test_model_whose_blocks_outgrow_the_memory(self):
        for text in ("ranks 4096\nwindow w: byte[10000000]\neach rank { barrier }\n",
                     "ranks 4096\neach rank { let p = alloc byte[10000000]; barrier; free p }\n"):
            (self.folder / "app.rma").write_text(text)
            self.assert_ends(3, "memory limit of 200 MB", "check", "-j1", "--memory", "200",
                             "app.rma")
