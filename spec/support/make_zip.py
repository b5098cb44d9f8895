"""make_zip.py FLAVOUR FOLDER ARCHIVE: packs a folder's contents with the habits of one of the usual zip programs."""

import io
import struct
import sys
import zipfile
import zlib
from pathlib import Path

flavour, folder, archive = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
METHODS = {"stored": zipfile.ZIP_STORED, "wrapped": zipfile.ZIP_STORED, "bzip2": zipfile.ZIP_BZIP2}
GAP = 2**32 - 2000


class Entry(zipfile.ZipInfo):
    """Stores its name as the given bytes, without the flag that says UTF-8."""

    raw = None

    def _encodeFilenameFlags(self):
        return (self.raw, self.flag_bits) if self.raw else super()._encodeFilenameFlags()


class Stream(io.BytesIO):
    """Cannot seek, so sizes follow each member's data."""

    def seek(self, *_):
        raise OSError


def entry_for(name):
    entry = Entry(name)
    entry.compress_type = METHODS.get(flavour, zipfile.ZIP_DEFLATED)
    if flavour == "windows":
        entry.create_system, entry.raw = 0, name.replace("/", "\\").encode("cp437")
    elif flavour == "winrar":
        entry.raw = name.encode("ascii", "replace")
        field = struct.pack("<BI", 1, zlib.crc32(entry.raw)) + name.encode()
        entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
    elif flavour == "macos":
        entry.raw = name.encode()
    return entry


def add_members(output):
    for path in sorted(folder.rglob("*"), reverse=True):
        name = path.relative_to(folder).as_posix()
        if path.is_file():
            with output.open(entry_for(name), "w", force_zip64=flavour == "zip64") as member:
                member.write(path.read_bytes())
        elif flavour in ("macos", "stored", "windows"):
            output.writestr(entry_for(name + "/"), b"")
        if flavour == "macos":
            output.writestr(entry_for(f"__MACOSX/{Path(name).with_name('._' + path.name)}"), b"\0\5\26\7")


def write_wrapped():
    """Over 4 GiB, most of it a hole, with offsets that wrap as those of macOS do."""
    zipfile.ZIP64_LIMIT = 2**62
    pack = struct.pack
    with archive.open("wb") as file, zipfile.ZipFile(file, "w") as output:
        output.writestr(".first", b"")
        file.seek(GAP)
        output.start_dir = GAP
        add_members(output)
        for entry in output.filelist:
            entry.header_offset %= 2**32
        struct.pack = lambda form, *values: pack(form, *(it % 2**32 if isinstance(it, int) else it for it in values))


if flavour == "wrapped":
    write_wrapped()
else:
    if flavour == "zip64":
        zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
    packed = Stream() if flavour == "macos" else io.BytesIO()
    with zipfile.ZipFile(packed, "w") as output:
        add_members(output)
        output.comment = b"PK\5\6 made by a program" if flavour == "winrar" else b""
    archive.write_bytes((b"#!/bin/sh\nexit\n" if flavour == "prefixed" else b"") + packed.getvalue())
