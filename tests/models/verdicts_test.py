"""Parameters and sweeps, inputs, and the verdicts that are neither a proof nor a bug."""

from tests.models.model_case import ModelTest

BOUNDED = """\
param N = 1
param LIMIT = 4
ranks N
each rank { assert ranks < LIMIT }
"""

# More states than any machine can visit.
VAST = """\
ranks 6
global mix: long = 0
each rank { for i in 0..50 { mix = mix * 31 + me } }
"""

RECORDED = """\
rmacheck-trace 1
ranks 2
*: file_open new=f path=out hint.cb_nodes=2
*: type_vector new=t count=2 blocklength=2 stride=4 old=byte
*: type_commit type=t
0: file_set_view file=f disp=8 filetype=t
1: file_set_view file=f disp=0
0: file_write_all file=f addr=0x1000 count=4 type=byte
1: file_write_at_all file=f offset=1 addr=0x1000 count=1 type=t
*: type_free type=t
*: file_close file=f
"""

QUERIES = """\
ranks input.given ? input.ranks : 1
each rank {
  assert ranks == 2 and input.calls(me) == 7
  assert input.is(me, 3, "file_set_view") and !input.is(me, 3, "put")
  assert input.argument(me, 3, "disp") == 8 - 8 * me
  assert input.writes == 1 and input.writers(0) == 2
  assert input.files == 1 and input.file(0) == 0
  assert input.file_end == 14 and input.most_bytes == 4 and input.bytes(0, me) == 4
  assert input.hint(0, "cb_nodes", 9) == 2 and input.hint(0, "striping_unit", 9) == 9
  assert input.offset(0, me, 2) == (me == 0 ? 12 : 3) and input.run(0, 0, 1) == 1
  assert input.uses_pointer(0, me) == (me == 0) and input.contiguous(0, me) == (me == 0)
}
"""


class VerdictsTest(ModelTest):
    def model(self, text, *options):
        return self.check(self.write(text), *options)

    def refusal(self, text, *options):
        run = self.rmacheck("check", self.write(text), *options)
        self.assertEqual(run.returncode, 2, run.stdout)
        return run.stderr

    def assert_inconclusive(self, report, reason):
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertRegex(report["text"], "incomplete: .*" + reason)

    def test_definitions_replace_defaults(self):
        for options, parameters in ((["-D", "N=0x3"], "N=3, LIMIT=4"),
                                    (["-DLIMIT=-2"], "N=1, LIMIT=-2"),
                                    (["-D", "LIMIT", "-D", "N=true"], "N=1, LIMIT=1")):
            self.assertEqual(self.model(BOUNDED, *options)["model"]["parameters"], parameters)

    def test_bad_definitions(self):
        for definition, cause in (("LIMT=2", "it has N, LIMIT; did you mean 'LIMIT'?"),
                                  ("N=two", "'two' is not an integer"),
                                  ("N=", "is not an integer"),
                                  ("=2", "write NAME=VALUE"),
                                  ("N=3..2", "the range is empty"),
                                  ("N=1..9000000000", "too many values"),
                                  ("N=0..2", "the sweep had come to -D N=0")):
            self.assertIn(cause, self.refusal(BOUNDED, "-D", definition))
        self.assertIn("given twice", self.refusal(BOUNDED, "-D", "N=1", "-D", "N=2"))
        self.assertIn("it has none", self.refusal(VAST, "-D", "N=1"))

    def test_a_sweep_names_the_smallest_failure(self):
        for values, smallest in (("2..6", 4), ("2..4", 4), ("7,2,5", 5), ("1..=2,6", 6)):
            report = self.model(BOUNDED, "-D", "N=" + values)
            self.assertEqual((report["verdict"], report["model"]["parameters"]),
                             ("findings", f"N={smallest}, LIMIT=4"))

    def test_a_clean_sweep_tries_every_combination(self):
        report = self.model(BOUNDED, "-D", "N=1..3", "-D", "LIMIT=4,5")
        self.assertEqual((report["verdict"], len(report["model"]["sweep"])), ("clean", 6))

    def test_one_inconclusive_value_spoils_a_sweep(self):
        report = self.model("param N = 1\nranks 1\neach rank { assume N != 2 }", "-D", "N=1..3")
        self.assert_inconclusive(report, "N=2: no run finishes")

    def test_limits_are_inconclusive(self):
        self.assert_inconclusive(self.model(VAST, "--timeout", "0.2"), "time limit")
        self.assert_inconclusive(self.model(VAST, "--memory", "30"), "memory limit")
        counting = "ranks 1\neach rank { let n = 1; while n != 0 { n += 2 } }"
        self.assert_inconclusive(self.model(counting, "--timeout", "0.2"), "time limit")

    def test_no_run_finishes(self):
        for body, reason in (("assume me < 0", "an `assume`"),
                             ("let n = choose 0..0", "an empty `choose`"),
                             ("loop { barrier }", "the loop on line 2 has no way out")):
            report = self.model("ranks 2\neach rank { " + body + " }\nfinally { }")
            self.assert_inconclusive(report, "no run finishes.*" + reason)

    def test_unreached_statements_are_listed(self):
        report = self.model("""\
            param ON = 0
            ranks 2
            fn unused() { barrier }
            each rank {
              if me == 2 {
                barrier
              }
              while ON {
                reachable
              }
            }""")
        self.assertEqual(report["verdict"], "clean")
        self.assertIn("statements that no run reaches: lines 3, 6", report["unchecked"])
        self.assertIn("statements that these parameters switch off: line 9", report["unchecked"])

    def test_messages_and_witnesses_show_values(self):
        [finding] = self.model("""\
            ranks 1
            each rank {
              let size = choose 1..9
              note "half is {size / 2.0}"
              assert size != 5, "{{size}} is {size}"
            }""")["findings"]
        self.assertEqual(finding["message"], "{size} is 5")
        self.assertIn("half is 2.5", finding["witness"])
        self.assertRegex(finding["witness"], "choose.*size.*5|choose.*5.*size")

    def test_an_assertion_names_its_false_part(self):
        report = self.model("ranks 1\neach rank { let n = 3; assert n > 0 and n < 2 and n != 3 }")
        self.assertEqual([each["message"] for each in report["findings"]],
                         ["`n < 2` is false: n is 3"])

    def test_expect_shows_both_sides(self):
        [finding] = self.model(
            'ranks 1\neach rank { var s: byte[3] = "ab"; expect s == "ax" }')["findings"]
        self.assertEqual(finding["notes"], ['expected: "ax"', 'actual:   "ab?"',
                                            "2 of 3 bytes differ, from byte 1 on"])

    def test_queries_of_the_input(self):
        trace = self.write(RECORDED, "app.rmt")
        self.assert_proved(self.model(QUERIES, "--input", trace))
        self.assertEqual(self.model(QUERIES)["verdict"], "findings")
        beyond = QUERIES.replace("input.calls(me)", "input.calls(me + 1)")
        self.assert_inconclusive(self.model(beyond, "--input", trace), "the input has no rank 2")
        self.assertIn("never reads `input`", self.refusal(BOUNDED, "--input", trace))
