"""The JSON report, which other programs rely on."""

from tests.cli.command import CLEAN, HEADER, INCONCLUSIVE, LEAK, PREDICTED, RACE, CommandTest


def shape(value):
    return {key: type(each) for key, each in value.items()}


class JsonReport(CommandTest):
    def test_keys_and_types(self):
        report = self.report(RACE)
        [finding] = report["findings"]
        self.assertEqual(report["format"], 1)
        for value, promised in (
                (report, dict(verdict=str, unchecked=list, findings=list, stats=dict)),
                (report["stats"], dict(ranks=int, events=int, executions=int, states=int,
                                       seconds=float)),
                (finding, dict(kind=str, severity=str, certainty=str, message=str, advice=str,
                               notes=list, count=int, locations=list, witness=str)),
                (finding["locations"][0], dict(rank=int, file=str, line=int, what=str, role=str,
                                               detail=str, function=str, stack=list))):
            self.assertLessEqual(promised.items(), shape(value).items())

    def test_locations_hold_both_sides_then_the_window_and_the_epochs(self):
        [finding] = self.report(RACE)["findings"]
        self.assertEqual(
            [tuple(each[key] for key in ("role", "rank", "file", "line", "what"))
             for each in finding["locations"]],
            [("side", 1, "app.c", 21, "MPI_Put"), ("side", 2, "app.c", 22, "MPI_Get"),
             ("context", 0, "app.c", 11, "MPI_Win_create"),
             ("context", 1, "app.c", 20, "MPI_Win_lock"),
             ("context", 2, "app.c", 20, "MPI_Win_lock")])

    def test_errors_come_before_warnings(self):
        trace = RACE.replace("*: init\n", "*: init\n" + LEAK + PREDICTED.removeprefix(HEADER))
        self.assertEqual([(each["kind"], each["severity"], each["certainty"])
                          for each in self.report(trace)["findings"]],
                         [("rma-race", "error", "observed"), ("deadlock", "error", "predicted"),
                          ("leak", "warning", "observed")])

    def test_repeats_at_the_same_lines_are_one_finding(self):
        epoch = "1,2: put win=w target=0 at=app.c:{}\n*: win_fence win=w\n"
        trace = (HEADER + "*: win_allocate new=w size=8\n*: win_fence win=w\n"
                 + epoch.format(7) * 64 + epoch.format(9))
        self.assertEqual([each["count"] for each in self.report(trace)["findings"]], [64, 1])

    def test_a_clean_report_says_what_it_covers(self):
        report = self.report(CLEAN)
        self.assertEqual(report["findings"], [])
        self.assertIn("loads and stores", report["unchecked"][0])
        self.assertLessEqual(dict(ranks=3, events=27, windows=1, one_sided_operations=2, files=0,
                                  file_accesses=0).items(), report["stats"].items())

    def test_the_reason_for_inconclusive_comes_first(self):
        self.assertEqual(self.report(INCONCLUSIVE)["unchecked"][0],
                         "MPI_Comm_spawn is not modelled (rank 0, app.c:40)")

    def test_any_file_name_gives_valid_json(self):
        report = self.report(RACE.replace("at=app.c:21", r'at="a\"\n\xff.c:21"'))
        self.assertEqual(report["findings"][0]["locations"][0]["file"], 'a"\n\ufffd.c')
