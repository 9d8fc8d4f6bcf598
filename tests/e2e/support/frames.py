"""Frames of the worker protocol, for tests that speak it badly on purpose. See docs/farm.md."""

import struct

from xxhash import xxh3_64_intdigest as checksum

VERSION = 3
HEADER_BYTES = 24
ASSIGN, CHUNK, RESULT, HEARTBEAT, ERROR, SERVE, WARNING, JOB = 2, 4, 5, 6, 8, 10, 15, 18


def header(kind, size, payload=b""):
    start = struct.pack("<4sHHI", b"\xffflp", VERSION, kind, size)
    return start + struct.pack("<IQ", checksum(start) % 2**32, checksum(payload))


def part(data):
    return struct.pack("<I", len(data)) + data


def frame(kind, body, tag=0):
    payload = struct.pack("<Q", tag) + body
    return header(kind, len(payload), payload) + payload


def first_frame(stream):
    return stream[: HEADER_BYTES + struct.unpack_from("<I", stream, 8)[0]]
