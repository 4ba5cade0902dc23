"""The page, in Chromium."""

import os
import shutil
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.cli.command import APP, CLEAN, HEADER, HOSTILE, LEAK, PREDICTED, RACE, CommandTest

GENERATE = Path("bench/generate").absolute()
QUIET = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,900")
CORRUPTION = HEADER + """\
*: win_allocate new=w addr=0x1000 size=16
*: win_fence win=w
1: put win=w target=0 disp=8 count=4 value=0x04030201 at=app.c:5
*: win_fence win=w at=app.c:6
0: holds addr=0x1000 size=16 data=00000000000000000102ff0400000000 at=app.c:6
"""


class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in QUIET + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        # Its socket's path would be too long under Bazel's own folder.
        environment = os.environ | {"TMPDIR": "/tmp"}
        cls.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver"), env=environment), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def show(self, trace):
        (self.folder / "app.c").write_text(APP)
        self.on(trace, "check", "--html", "page.html")
        self.browser.get((self.folder / "page.html").as_uri())

    def test_the_cause_comes_first(self):
        self.show(RACE)
        card = self.find("article > :first-child .card")[0].text
        self.assertIn("app.c:20\nuse MPI_LOCK_EXCLUSIVE in place of MPI_LOCK_SHARED", card)
        self.assertIn("statement(20);", card)

    def find(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.text for element in self.find(selector)]

    def press(self, *keys):
        self.find("body")[0].send_keys(*keys)

    def assert_sides_in_view(self):
        frame = self.find(".scroller")[0].rect
        sides = self.find(".call.side0 rect, .call.side1 rect")
        self.assertEqual(len(sides), 2)
        for side in sides:
            self.assertTrue(0 <= side.rect["x"] - frame["x"] <= frame["width"] - side.rect["width"])

    def test_a_race_has_lanes_bars_source_bytes_and_a_story(self):
        self.show(RACE)
        self.assertEqual(self.texts(".names div"), ["rank 0", "rank 1", "rank 2"])
        self.assertEqual([text.split() for text in self.texts(".columns .card .here")],
                         [["21", "statement(21);"], ["22", "statement(22);"]])
        self.assertEqual(self.texts(".call.side0 text, .call.side1 text"), ["Put", "Get"])
        self.assert_sides_in_view()
        put, get = (self.find(f".operation.side{side}")[0].rect for side in (0, 1))
        self.assertTrue(put["x"] <= get["x"] < put["x"] + put["width"])
        self.assertEqual((len(self.find("svg .epoch")), len(self.find(".arrow.meeting"))), (2, 2))
        self.assertEqual([run.get_attribute("textContent") for run in self.find("#bytes title")],
                         ["bytes 8..11", "bytes 4..11", "bytes 8..15"])
        self.assertEqual(self.texts("#story b"),
                         ["malloc", "MPI_Win_create", "MPI_Put", "MPI_Get", "MPI_Win_free"])
        self.assertEqual(self.browser.execute_script(
            "return performance.getEntriesByType('resource').length"), 0)

    def test_the_keyboard_steps_through_the_witness_and_the_findings(self):
        self.show(RACE.replace("*: init\n", "*: init\n" + LEAK))
        self.assertRegex(self.texts("#step")[0], r"rank 2 get .*\n.*\nin flight: rank 1's MPI_Put")
        self.press(Keys.HOME, Keys.LEFT)
        self.assertRegex(self.texts("#step")[0], r"(?s)^step 1: rank 0 init.*in flight: none")
        self.press(Keys.RIGHT)
        self.assertRegex(self.texts("#step")[0], "^step 2: ")
        self.press("j")
        self.assertRegex(self.texts("h2")[0], r"^warning\[leak\]")
        self.find("nav button")[0].click()
        self.assertRegex(self.texts("h2")[0], r"^error\[rma-race\]")

    def test_a_use_after_free_tells_who_owned_the_block(self):
        early = "0: free addr=0x1000 at=app.c:29\n*: win_free"
        self.show(CLEAN.replace("*: win_free", early).replace("*: free", "1,2: free"))
        self.assertEqual(self.texts("#story b")[:2], ["malloc", "MPI_Win_create"])
        self.assertIn("free", self.texts("#story .side0 b, #story .side1 b"))

    def test_corruption_sets_expected_against_actual(self):
        self.show(CORRUPTION)
        self.assertEqual(self.texts("#wrong .differs"), ["03", "ff"])

    def test_a_deadlock_shows_the_calls_that_never_return(self):
        self.show(PREDICTED)
        self.assertEqual(self.texts(".call.unfinished text"), ["Send", "Send"])

    def test_a_clean_run_says_what_was_not_checked(self):
        self.show(CLEAN)
        self.assertEqual(self.texts("h1"), ["rmacheck: clean"])
        self.assertIn("not checked: paths", self.texts("#summary")[0])

    def test_names_stay_text(self):
        self.show(HOSTILE)
        self.assertIn("</script><img src=x", self.texts(".columns .card b")[0])
        self.assertEqual((self.find("img"), self.browser.title), ([], "rmacheck: 1 error"))

    def test_of_16384_ranks_it_shows_those_that_matter(self):
        subprocess.run([GENERATE, "trace", "aggregation", "16384", "200000", "race"], check=True,
                       cwd=self.folder)
        self.rmacheck("check", "--html", "page.html", "trace")
        self.assertLess((self.folder / "page.html").stat().st_size, 300_000)
        self.browser.get((self.folder / "page.html").as_uri())
        self.assertRegex(self.texts("h3")[0], r"The [2-8] of 16384 lanes")
        self.assert_sides_in_view()
