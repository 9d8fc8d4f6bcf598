"""Passes a manager's frames on to a worker, and spoils the second difference among them, once.

python chunk_spoiler.py FAULT | flipfarm worker --stdio
"""

import struct
import sys
from pathlib import Path

import frames

HASH = slice(8, 40)  # places in the payload of a blob's first chunk
OFFSET = slice(40, 44)
BASE = slice(52, 84)


def spoil(fault, payload, first_blob):
    if fault == "corrupt":
        payload[(BASE.stop + len(payload)) // 2] ^= 1
    elif fault == "missing-base":
        payload[BASE] = b"x" * 32
    elif fault == "wrong-base":
        payload[BASE] = first_blob


def main(fault):
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    blobs = []
    while header := source.read(frames.HEADER_BYTES):
        kind, size = struct.unpack_from("<HI", header, 6)
        payload = bytearray(source.read(size))
        if kind == frames.CHUNK and not any(payload[OFFSET]):
            blobs.append(bytes(payload[HASH]))
            if len(blobs) == 3 and any(payload[BASE]) and not Path("spoiled").exists():
                Path("spoiled").touch()
                spoil(fault, payload, blobs[0])
        sink.write(frames.header(kind, size, bytes(payload)) + payload)
        sink.flush()


if __name__ == "__main__":
    main(sys.argv[1])
