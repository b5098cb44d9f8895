"""Reads a manifest as docs/manifest.md describes it, and compares it with what Python's tarfile finds in the shards."""

import io
import struct
import sys
import tarfile
import zlib
from pathlib import Path


class Reader(io.BytesIO):
    def number(self):
        value, shift = 0, 0
        while True:
            (byte,) = self.read(1)
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    def text(self):
        return b"".join(iter(lambda: self.read(1), b"\0")).decode()


def members_in(body, summary, count, stride):
    for sample in range(count):
        slot = Reader(body[sample * stride : (sample + 1) * stride])
        crc, size = int.from_bytes(slot.read(4), "little"), slot.number()
        record = slot.read(size) if size <= stride - slot.tell() else body[slot.number() :][:size]
        assert crc == zlib.crc32(record, (zlib.crc32(summary) + sample) % 2**32)
        fields = Reader(record)
        key = fields.text()
        for _ in range(fields.number()):
            yield f"{key}.{fields.text()}", fields.number() * 512, fields.number(), fields.number() * 512


def check(path):
    data = path.read_bytes()
    assert data[:16] == b"STKSHARD" + struct.pack("<Q", 1)
    start, directory_crc, bodies_crc = struct.unpack("<3Q", data[-24:])
    assert (directory_crc, bodies_crc) == (zlib.crc32(data[start:-24]), zlib.crc32(data[16:start]))
    directory, bodies, total = Reader(data[start:-24]), Reader(data[16:start]), 0
    while directory.tell() < len(directory.getvalue()):
        shard = path.parent / directory.text()
        assert [directory.number() for _ in range(4)] == [0] * 4
        summary = directory.read(directory.number())
        fields = Reader(summary)
        archive_size, _, count, stride, body_size = (fields.number() for _ in range(5))
        assert archive_size == shard.stat().st_size
        with tarfile.open(shard) as archive:
            expected = [(it.name, it.offset_data, it.size, it.offset_data - it.offset) for it in archive]
        assert list(members_in(bodies.read(body_size), summary, count, stride)) == expected
        total += count
    print(total, "samples agree")


check(Path(sys.argv[1]))
