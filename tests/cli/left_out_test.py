"""Every report names what its verdict leaves out."""

from tests.cli.command import CLEAN, HEADER, CommandTest

TWO_SENDERS = HEADER + """\
1: send dest=0
2: send dest=0
0: recv source=any from=1 at=app.c:7
0: recv source=any from=2 at=app.c:7
"""


class LeftOut(CommandTest):
    def test_a_trace_in_every_format(self):
        for command in "check", "replay":
            result = self.on(CLEAN, command, *(f"--{form}=report.{form}"
                                               for form in ("json", "html", "sarif", "junit")))
            self.assertEqual(result.returncode, 0)
            for text in result.stdout, *(path.read_text() for path in self.folder.glob("report.*")):
                self.assertIn("files that are mapped", text)
                self.assertIn("own rules", text)
                self.assertNotIn("fairness", text)

    def test_a_model(self):
        (self.folder / "model.rma").write_text("ranks 2\neach rank { barrier }\n")
        result = self.rmacheck("check", "model.rma")
        self.assertEqual(result.returncode, 0)
        self.assertIn("not checked: fairness", result.stdout)
        self.assertIn("not checked: whether any code follows the model", result.stdout)
        self.assertNotIn("files that are mapped", result.stdout)

    def test_a_wildcard_is_named_only_if_it_had_other_senders(self):
        probing = TWO_SENDERS.replace("recv source=any from=1", "probe source=any from=1").replace(
            "0: recv source=any from=2", "0: recv source=1\n0: recv source=2")
        one_sender = TWO_SENDERS.replace("2: send", "1: send").replace("from=2", "from=1")
        for trace, named in ((TWO_SENDERS, True), (probing, True), (one_sender, False),
                             (TWO_SENDERS.replace("any from=", ""), False)):
            report = self.report(trace)
            self.assertEqual(report["verdict"], "clean")
            lines = [line for line in report["unchecked"] if "wildcard" in line]
            self.assertEqual([line.endswith("app.c:7)") for line in lines], [True] * named)
