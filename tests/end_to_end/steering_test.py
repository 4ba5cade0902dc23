"""Real ranks obey the orders of traces/steering/message.h, which this test gives them."""

import socket
import struct
import subprocess

from tests.end_to_end.harness import BUILT, PATIENCE_SECONDS, PROGRAMS, under_each_library

HELLO, CALL, DONE, LOST, LAND, GO = 0, 2, 4, 5, 8, 11
HEADER = struct.Struct("II")
PLACE_OF_RANK = 3
PLACE_OF_ID = 34  # after an empty event
CALLS_OF_SWAP = ["allocate", "barrier", "lock", "swap", "unlock", "free", "finalize"]


def await_message(line, wanted):
    line.settimeout(PATIENCE_SECONDS)
    with line.makefile("rb", buffering=0) as stream:
        while True:
            size, kind = HEADER.unpack(stream.read(HEADER.size))
            body = b""
            while len(body) < size:
                body += (part := stream.read(size - len(body)))
                assert part, "the rank has gone"
            assert kind != LOST, body
            if kind == wanted:
                return body


def order(line, kind, operation=0):
    body = bytes(PLACE_OF_ID) + bytes([operation]) + bytes(4)
    line.sendall(HEADER.pack(len(body), kind) + body)


@under_each_library
class Steering:
    def start(self):
        """Returns the job, and the line to each rank."""
        *launcher, program = self.build(PROGRAMS / "swap.c", 2)
        (self.folder / "trace").mkdir()
        channel = self.enterContext(socket.socket(socket.AF_UNIX))
        channel.bind(str(self.folder / "s"))
        channel.listen()
        channel.settimeout(PATIENCE_SECONDS)
        job = self.enterContext(subprocess.Popen(
            [*launcher, "env", f"LD_PRELOAD={BUILT / 'traces/recorder/librmacheck.so'}",
             f"RMACHECK_TRACE_DIR={self.folder / 'trace'}", "RMACHECK_STEER=s", program],
            cwd=self.folder, env=self.environment, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        lines = [self.enterContext(channel.accept()[0]) for _ in range(2)]
        return job, {await_message(line, HELLO)[PLACE_OF_RANK]: line for line in lines}

    def swap_in_order(self, ranks):
        job, lines = self.start()
        for call in CALLS_OF_SWAP:
            for line in lines.values():
                await_message(line, CALL)
            # The target is held meanwhile, so this also needs it to keep MPI progressing.
            for rank in ranks if call == "unlock" else ():
                order(lines[rank], LAND, operation=1)
                await_message(lines[rank], DONE)
            for line in lines.values():
                order(line, GO)
        output, _ = job.communicate(timeout=PATIENCE_SECONDS)
        self.assertEqual(job.returncode, 0)
        return sorted(output.splitlines())

    def test_the_target_swaps_first(self):
        self.assertEqual(self.swap_in_order([0, 1]), ["0 saw -1", "1 saw 0"])

    def test_the_other_rank_swaps_first(self):
        self.assertEqual(self.swap_in_order([1, 0]), ["0 saw 1", "1 saw -1"])

    def test_ranks_end_when_the_channel_closes(self):
        job, lines = self.start()
        for line in lines.values():
            await_message(line, CALL)
        for line in lines.values():
            line.close()
        output, _ = job.communicate(timeout=PATIENCE_SECONDS)
        self.assertNotEqual(job.returncode, 0)
        self.assertNotIn(" saw ", output)
