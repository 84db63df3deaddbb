"""A ring's reader must see each hit of a tracepoint, and say how many were lost.

    perfsim run -- python3 ring.py
"""
import ctypes
import mmap
import struct
import unittest
from pathlib import Path

SYS_PERF_EVENT_OPEN = 298  # on x86-64
TYPE_TRACEPOINT, SAMPLE_RAW = 2, 1 << 10
RECORD_LOST, RECORD_SAMPLE = 2, 9
PAGE, HEAD, TAIL = 4096, 1024, 1032


def open_ring(tracepoint):
    """The code under test, with drain(): sample each hit into a ring of one page."""
    config = int(Path("/sys/kernel/tracing/events", tracepoint, "id").read_text())
    attr = struct.pack("IIQQQ96x", TYPE_TRACEPOINT, 128, config, 1, SAMPLE_RAW)
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.syscall(SYS_PERF_EVENT_OPEN, attr, *map(ctypes.c_long, (0, -1, -1, 0)))
    if fd < 0:
        raise OSError(ctypes.get_errno(), "perf_event_open")
    return mmap.mmap(fd, 2 * PAGE)


def drain(ring):
    head, tail = struct.unpack_from("QQ", ring, HEAD)
    data = ring[PAGE:] * 2  # so that a record which wraps is whole
    while tail < head:
        kind, _, size = struct.unpack_from("IHH", data, tail % PAGE)
        if kind == RECORD_SAMPLE:
            yield "len", struct.unpack_from("I", data, tail % PAGE + 20)[0]
        elif kind == RECORD_LOST:
            yield "lost", struct.unpack_from("Q", data, tail % PAGE + 16)[0]
        tail += size
    struct.pack_into("Q", ring, TAIL, tail)


def stage(command):
    Path("/sys/kernel/perfsim").write_text(command)


class Ring(unittest.TestCase):
    def test_a_full_ring_says_how_many_it_lost(self):
        stage("define net:rx u32 len")
        ring = open_ring("net/rx")
        for length in range(200):
            stage(f"fire net:rx len={length}")
        self.assertEqual(list(drain(ring)), [("len", length) for length in range(170)])
        stage("fire net:rx len=1500")
        self.assertEqual(list(drain(ring)), [("lost", 30), ("len", 1500)])


if __name__ == "__main__":
    unittest.main()
