"""A window is checked under the memory model that its library gives it."""

from tests.end_to_end.harness import SITE_PROGRAMS, under_each_library

SOURCE = SITE_PROGRAMS / "separate_windows.c"


@under_each_library
class WindowModel:
    def test_only_a_separate_window_forbids_a_store_beside_a_put(self):
        self.assert_clean(self.run_job(self.build(SOURCE, 2, instrumented=True)))
        library = self.folder / "libseparate.so"
        self.library.build(SOURCE, library, "-DLIBRARY", "-shared", "-fPIC")
        verdict = self.run_job(
            self.build(SOURCE, 2, ("-Wl,--no-as-needed", str(library)), instrumented=True))
        self.assert_found(verdict, ["rma-race"], SOURCE)
        self.assertIn("under the separate model", verdict.output)
        self.assert_witnesses_replay(verdict)
