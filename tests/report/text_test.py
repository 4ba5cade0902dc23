"""The report for people."""

from tests.cli.command import (CLEAN, HEADER, INCONCLUSIVE, LEAK, PREDICTED, RACE, WARNING,
                               CommandTest)

WINDOW = HEADER + "*: win_allocate new=w addr=0x1000 size=16\n*: win_lock_all win=w\n"


class TextReport(CommandTest):
    def text(self, trace, *options):
        return self.on(trace, "check", *options).stdout

    def with_site(self, *frames):
        sites = "".join(f"site 1 {frame}\n" for frame in frames)
        return self.text(RACE.replace(HEADER, HEADER + sites).replace("at=app.c:21", "site=1"))

    def test_the_summary_counts_errors_and_warnings(self):
        for trace, options, summary in (
                (CLEAN, (), "clean"),
                (WARNING, (), "clean, with 1 warning"),
                (WARNING, ("--strict",), "1 warning, and --strict counts warnings"),
                (RACE.replace("*: init\n", "*: init\n" + LEAK), (), "1 error and 1 warning"),
                (INCONCLUSIVE, (), "inconclusive\n  incomplete: MPI_Comm_spawn is not modelled "
                                   "(rank 0, app.c:40)")):
            self.assertIn(f"rmacheck: {summary}\n", self.text(trace, *options))

    def test_a_run_with_nothing_to_race_says_so(self):
        self.assertIn("NOTHING TO RACE", self.text(HEADER + "*: barrier\n"))
        self.assertNotIn("NOTHING TO RACE", self.text(CLEAN))

    def test_repeats_and_predictions_are_marked(self):
        self.assertIn("seen 3 times", self.text(HEADER + "*: init\n" + LEAK * 3 + "*: finalize\n"))
        self.assertIn("predicted from another schedule", self.text(PREDICTED))

    def test_a_helper_is_followed_by_its_callers(self):
        self.assertRegex(self.with_site("function=store file=table.c line=8",
                                        "function=main file=app.c line=21"),
                         r"--> table.c:8 +rank 1  MPI_Put .*\n +called from app.c:21\n")

    def test_without_lines_there_is_an_offset_and_a_hint(self):
        text = self.with_site("module=/opt/app offset=0x11d9")
        self.assertRegex(text, r"--> .*app\+0x11d9")
        self.assertIn("hint: build the program with -g", text)

    def test_files_below_the_current_folder_are_relative(self):
        self.assertIn("--> src/a.c:8", self.with_site(f'file="{self.folder}/src/a.c" line=8'))

    def test_a_trace_cannot_drive_the_terminal(self):
        trace = RACE.replace("at=app.c:21", r'at="\x1b[2J.c:21"')
        for command in "check", "replay":
            text = self.on(trace, command).stdout
            self.assertIn("?[2J.c:21", text)
            self.assertNotIn("\x1b", text)

    def test_a_use_after_free_tells_the_story(self):
        early = "0: free addr=0x1000 at=app.c:29\n*: win_free"
        text = self.text(CLEAN.replace("*: win_free", early).replace("*: free", "1,2: free"))
        for line in ("--> app.c:21  rank 1  MPI_Put", "--> app.c:29  rank 0  free",
                     "app.c:10  rank 0  malloc allocated it",
                     "app.c:11  rank 0  MPI_Win_create created the window"):
            self.assertIn(line, text)

    def test_the_advice_fits_the_fault(self):
        put, get = "1: put win=w target=0\n", "2: get win=w target=0\n"
        for calls, advice in (
                (put + "*: barrier\n" + get, "complete the MPI_Put at its target"),
                (put + put, "program order alone does not"),
                ("1: accumulate win=w target=0 op=sum type=int\n"
                 "2: accumulate win=w target=0 op=max type=int\n", "one operator"),
                ("*: file_open new=f path=out\n*: file_write file=f\n",
                 "MPI_File_sync, a barrier and MPI_File_sync")):
            self.assertRegex(self.text(WINDOW + calls + "*: win_unlock_all win=w\n"),
                             "help: .*" + advice)
