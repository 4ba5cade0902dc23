"""The four founding failures: each switch gives its finding, and each fixed model is clean."""

import itertools
import json
import re
from pathlib import Path

from tests.cli.command import CommandTest

LIBRARY = Path("models/library").absolute()


class ModelTest(CommandTest):
    model = None

    def check(self, *options, **parameters):
        """Returns the report, and keeps its text in `output`."""
        definitions = [f"-D{name}={value}" for name, value in parameters.items()]
        result = self.rmacheck("check", LIBRARY / self.model, "--strict", "-j", "1",
                               "--json", "model.json", *definitions, *options)
        self.output = result.stdout + result.stderr
        self.assertIn(result.returncode, (0, 1), self.output)
        return json.loads((self.folder / "model.json").read_text())

    def assert_clean(self, *options, **parameters):
        report = self.check(*options, **parameters)
        self.assertEqual((report["verdict"], report["findings"]), ("clean", []), self.output)

    def assert_clean_and_covered(self):
        self.assert_clean()
        self.assertNotIn("no run reaches", self.output)

    def find(self, kinds, *options, **parameters):
        """The findings are of just these kinds, and each one's witness replays to its kind."""
        findings = self.check(*options, **parameters)["findings"]
        self.assertEqual({finding["kind"] for finding in findings}, set(kinds), self.output)
        for finding in findings:
            replayed = self.report(finding["witness"], command="replay")["findings"]
            self.assertIn(finding["kind"], [other["kind"] for other in replayed],
                          finding["witness"])
        return findings

    def finished_runs(self):
        return int(re.search(r"(\d+) final state", self.output)[1])


class StripedWriteTest(ModelTest):
    model = "striped_write.rma"

    def assert_file(self, actual, expected, *options, **parameters):
        self.find(["corruption"], *options, **parameters)
        self.assertIn(f'expected: "{expected}"', self.output)
        self.assertIn(f'actual:   "{actual}"', self.output)


class ChosenWrites(StripedWriteTest):
    def test_fixed(self):
        self.assert_clean_and_covered()

    def test_fixed_with_a_second_call_or_a_rank_that_does_not_aggregate(self):
        self.assert_clean(WRITES=2, BLOCKS=2, LONGEST=2)
        self.assert_clean(N=3, BLOCKS=2, LONGEST=2)

    def test_d1_frees_twice_on_every_rank_and_loses_the_rebuilt_list(self):
        self.find(["double-free", "leak"], D1=1)
        self.assertIn("every rank does so", self.output)

    def test_d2_d3_and_d4_show_expected_against_actual_bytes(self):
        for switch in "D2", "D3", "D4":
            with self.subTest(switch):
                self.find(["corruption"], **{switch: 1})
                self.assertRegex(self.output, r'expected: "[A-Z.]+"\n.*actual:   "[A-Z.]+"')

    def test_d5_frees_a_temporary_that_a_put_still_reads(self):
        self.find(["use-after-free"], D5=1)
        self.assertRegex(self.output, "chosen: .*contiguous = 0, .*method = 1")

    def test_d5_needs_method_1_and_a_noncontiguous_source(self):
        self.assert_clean(D5=1, test_vector=1, METHOD=2)
        self.assert_clean(D5=1, test_vector=1, CONTIGUOUS=1)

    def test_d1_to_d3_need_a_hole(self):
        self.assert_clean(D1=1, D2=1, D3=1, HOLE=0, LONGEST=2)

    def test_d2_needs_a_rank_with_two_blocks(self):
        self.assert_clean(D2=1, RANK_BLOCKS=1)

    def test_d3_needs_the_individual_pointer(self):
        self.assert_clean(D3=1, INDIVIDUAL=0, BLOCKS=2)

    def test_always_rmw_hides_d1_to_d3(self):
        self.assert_clean(always_rmw=1, D1=1, D2=1, D3=1, LONGEST=2)

    def test_always_rmw_does_not_hide_d4(self):
        self.find(["corruption"], always_rmw=1, D4=1)


class TestVectors(StripedWriteTest):
    def test_fixed(self):
        self.assert_clean(test_vector=1)
        self.assert_clean(test_vector=2)

    def test_each_defect_under_each_method_and_layout(self):
        for method, contiguous in itertools.product((1, 2), (0, 1)):
            with self.subTest(method=method, contiguous=contiguous):
                how = {"METHOD": method, "CONTIGUOUS": contiguous}
                self.find(["double-free", "leak"], test_vector=1, D1=1, **how)
                self.assert_file("......ABHI..", "ABHI..CDJK..", test_vector=1, D2=1, **how)
                self.assert_file("............", "ABHI..CDJK..", test_vector=1, D3=1, **how)
                self.assert_file("ABHI.CDJ..", "ABHI.CDJK.", test_vector=2, D4=1, **how)

    def test_no_rmw_fills_holes_with_garbage(self):
        self.assert_file("ABHI??CDJK..", "ABHI..CDJK..", test_vector=1, no_rmw=1)


def opening(hints="", path="out"):
    return f"*: file_open new=f path={path} create {hints}\n"


def write_at(*shares):
    return "".join(f"{rank}: file_write_at_all file=f offset={offset} addr=0x1000 count={count}\n"
                   for rank, (offset, count) in enumerate(shares))


CLOSE = "*: file_close file=f\n"
# Each rank sees two bytes in every six.
GAPPED_VIEW = """\
*: type_vector new=t count=2 blocklength=2 stride=6 old=byte
*: type_commit type=t
0: file_set_view file=f disp=0 filetype=t
1: file_set_view file=f disp=2 filetype=t
*: type_free type=t
"""


class RecordedWrites(StripedWriteTest):
    def given(self, *calls):
        trace = f"rmacheck-trace 1\nranks 2\n*: init\n{''.join(calls)}*: finalize\n"
        (self.folder / "input.rmt").write_text(trace)
        return "--input", "input.rmt"

    def test_hints_decide_whether_a_last_byte_is_alone_in_its_batch(self):
        for hints, lost in {"cb_nodes=2": False,
                            "striping_unit=8": False,
                            "striping_unit=8 cb_nodes=2": True,
                            "striping_unit=8 striping_factor=2": True,
                            "striping_unit=8 cb_nodes=2 striping_factor=1": False,
                            "striping_unit=8 cb_buffer_size=8": True,
                            "striping_unit=8 cb_buffer_size=16": False}.items():
            with self.subTest(hints):
                named = " ".join(f"hint.{hint}" for hint in hints.split())
                given = self.given(opening(named), write_at((0, 4), (4, 5)), CLOSE)
                self.assert_clean(*given)
                if lost:
                    self.assert_file("ABCDHIJK.", "ABCDHIJKL", *given, D4=1)
                else:
                    self.assert_clean(*given, D4=1)

    def test_a_hole_in_a_later_write_is_found(self):
        given = self.given(opening(), write_at((0, 2), (2, 2)), write_at((4, 2), (7, 2)), CLOSE)
        self.assert_clean(*given)
        self.find(["double-free", "leak"], *given, D1=1)

    def test_d3_follows_the_recorded_kind_of_pointer(self):
        self.assert_clean(*self.given(opening(), GAPPED_VIEW, write_at((0, 4), (0, 4)), CLOSE),
                          D3=1)
        given = self.given(opening(), GAPPED_VIEW,
                           "*: file_write_all file=f addr=0x1000 count=4\n", CLOSE)
        self.assert_clean(*given)
        self.assert_file("........AB", "ABHI..CDJK", *given, D3=1)

    def test_a_write_to_another_file_does_not_hide_wrong_bytes(self):
        given = self.given(opening(), GAPPED_VIEW, write_at((0, 4), (0, 4)), CLOSE,
                           opening(path="other"), write_at((0, 5), (5, 5)), CLOSE)
        self.assert_clean(*given)
        self.assert_file("......ABHIDEFGHKLMNO", "ABHI..CDJKDEFGHKLMNO", *given, D2=1)

    def test_ranks_may_write_nothing(self):
        self.assert_clean(*self.given(opening(), write_at((0, 0), (0, 0)),
                                      write_at((0, 0), (3, 2)), CLOSE))

    def test_a_trace_without_a_collective_write_is_not_called_clean(self):
        self.find(["assertion"], *self.given(opening(), CLOSE))
        self.assertIn("there is no collective write", self.output)


class IntercommLeak(ModelTest):
    model = "intercomm_leak.rma"

    def losses(self, **parameters):
        return sorted(re.sub(r" of the loop on line \d+", "", finding["message"])
                      for finding in self.find(["leak"], **parameters))

    def test_fixed(self):
        self.assert_clean_and_covered()

    def test_both_give_the_reported_figures(self):
        self.assertEqual(self.losses(key_not_freed=1, box_allocated_twice=1), [
            f"rank {rank} never frees {blocks} blocks of {size} bytes, {total} bytes in all; "
            f"{growth} bytes for each iteration"
            for rank, blocks, size, total, growth in [(0, 100_012, 32, 3_200_384, 32),
                                                      (1, 100_001, 13, 1_300_013, 13),
                                                      (1, 200_013, 32, 6_400_416, 64)]])

    def test_key_not_freed_spares_rank_0(self):
        self.assertEqual(self.losses(key_not_freed=1, N=4, ITERATIONS=10), [
            "each of 3 ranks never frees 11 blocks of 13 bytes, 143 bytes in all; "
            "13 bytes for each iteration"])

    def test_box_allocated_twice(self):
        self.assertEqual(self.losses(box_allocated_twice=1, N=4, ITERATIONS=10), [
            "each of 3 ranks never frees 33 blocks of 32 bytes, 1056 bytes in all; "
            "64 bytes for each iteration",
            "rank 0 never frees 22 blocks of 32 bytes, 704 bytes in all; "
            "32 bytes for each iteration"])


class StridedTransfer(ModelTest):
    model = "strided_transfer.rma"
    FAILING = {"narrow_counter": 1, "big_endian": 1, "per_row": 0, "GAPPED": 1}

    def test_fixed(self):
        self.assert_clean_and_covered()

    def test_a_narrow_counter_reads_0_on_a_big_endian_machine(self):
        findings = self.find(["assertion"], narrow_counter=1, big_endian=1)
        self.assertEqual({finding["message"] for finding in findings},
                         {"the expander finds a capacity of 0"})

    def test_no_gapped_transfer_survives_it(self):
        self.find(["assertion"], **self.FAILING)
        self.assertEqual(self.finished_runs(), 1, "only the contiguous get of whole rows finishes")

    def test_changing_any_one_condition_is_clean(self):
        for name, value in self.FAILING.items():
            with self.subTest(name):
                self.assert_clean(**self.FAILING | {name: 1 - value})

    def test_per_row_does_not_help_a_caller_that_builds_its_own_layout(self):
        self.find(["assertion"], narrow_counter=1, big_endian=1, per_row=1, OWN_LAYOUT=1)

    def test_the_unwritten_rows_are_read_whatever_the_other_switches(self):
        for order, mode, signed in itertools.product((0, 1), repeat=3):
            with self.subTest(big_endian=order, per_row=mode, signed_compare=signed):
                self.find(["uninitialised-read"], buffer_uninitialised=1, big_endian=order,
                          per_row=mode, signed_compare=signed)
                for rank in 0, 1:
                    self.assertIn(f"rank {rank} reads 49152 never-written bytes here, within "
                                  "`buffer[256..1024]`", self.output)
                self.assertIn(f"counts {4 if signed else 2 * 768 * 8} mismatches", self.output)

    def test_the_signed_comparison_sees_only_the_leftover_text(self):
        self.find(["uninitialised-read"], buffer_uninitialised=1, big_endian=1, signed_compare=1)
        for rank in 0, 1:
            for value, row in ("1.9153e+214", 318), ("2.5233e+180", 345):
                self.assertIn(f"rank {rank} finds {value} in row {row}, column 0, and expects "
                              f"{rank + 1}", self.output)

    def test_the_signed_comparison_alone_is_clean(self):
        self.assert_clean(signed_compare=1)


class RegistrationCache(ModelTest):
    model = "registration_cache.rma"
    ABORT = "error 13 registering 262144 bytes at 0x160d0000 + 0"

    def test_fixed(self):
        self.assert_clean_and_covered()

    def test_assert_on_refusal(self):
        findings = self.find(["assertion"], assert_on_refusal=1)
        self.assertEqual(findings[0]["message"], self.ABORT)
        # Three broadcasts get to the one assertion.
        stacks = [finding["locations"][0]["stack"] for finding in findings]
        self.assertEqual([len({stack[end] for stack in stacks}) for end in (0, -1)], [1, 3])

    def test_the_root_aborts_for_local_receivers_before_any_data_moves(self):
        finding = self.find(["assertion"], assert_on_refusal=1, register_for_local_peer=1,
                            REMOTE=0)[0]
        self.assertEqual((finding["message"], finding["locations"][0]["rank"]), (self.ABORT, 0))
        self.assertNotRegex(finding["witness"], r": (get|put|send) ")

    def test_fixing_either_delivers_to_local_receivers(self):
        self.assert_clean(assert_on_refusal=1, REMOTE=0)
        self.assert_clean(register_for_local_peer=1, REMOTE=0)

    def test_register_for_local_peer_alone_is_clean(self):
        self.assert_clean(register_for_local_peer=1)

    def test_no_invalidate_delivers_the_old_generation(self):
        self.find(["corruption"], no_invalidate=1)
        self.assertIn("holds [10, 11, 12, 13] where [20, 21, 22, 23] is expected", self.output)

    def test_evict_in_use_lets_a_get_use_a_dead_key(self):
        [finding] = self.find(["use-after-free"], evict_in_use=1)
        self.assertIn("MPI_Get", finding["message"])

    def test_evict_in_use_spares_some_schedules(self):
        self.find(["use-after-free"], evict_in_use=1, REMOTE=1, REFUSED=0)
        self.assertGreater(self.finished_runs(), 0)

    def test_missing_release_leaks_entries(self):
        findings = self.find(["leak"], missing_release=1)
        self.assertIn("allocated `entry`", self.output)
        self.assertIn("error 12", self.output + findings[0]["witness"])
        self.assertNotRegex(self.output, r"1 block of \d+ bytes; .* for each iteration")

    def test_the_typical_defects_need_a_receiver_on_another_node(self):
        self.assert_clean(no_invalidate=1, evict_in_use=1, missing_release=1, REMOTE=0)
