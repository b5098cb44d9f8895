"""Writes pictures in every way that Pillow and OpenCV can, and records how they read them back.

Usage: picture_peers.py FOLDER. pictures.tsv there lists them. Beside each is NAME.npy, its upright
pixels as CxHxW, NAME.labels.npy if it can be a mask, and NAME.draft.npy, a quarter of its size, if
it is a plain JPEG.
"""

import io
import itertools
import struct
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

Array = np.ndarray[Any, Any]
Reader = Callable[[bytes], tuple[Array, Array | None]]
Case = tuple[str, bytes, Reader]

WIDTH, HEIGHT = 37, 21
ORIENTATION_TAG = 0x112
Y, X = np.mgrid[:HEIGHT, :WIDTH]
RGBA = np.dstack([X * 7, Y * 12, (X // 3 + Y // 2) % 2 * 200, 255 - X * Y // 3]).astype(np.uint8)
RGB = Image.fromarray(RGBA[..., :3])


def pillow(data: bytes) -> tuple[Array, Array | None]:
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    values = np.array(picture)
    if picture.mode[0] in "IF":
        return values[None], values
    labels = np.atleast_3d(values)[..., 0] if picture.mode in ("1", "L", "LA", "P", "PA") else None
    return np.array(picture.convert("RGBA")).transpose(2, 0, 1), labels


def opencv(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> tuple[Array, Array | None]:
    values = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if values is None:
        raise OSError("OpenCV cannot read it")
    if values.ndim == 2:
        return values[None], values if len(np.unique(values)) > 2 else None
    order = {2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[values.shape[2]]
    return values.transpose(2, 0, 1)[order], None


def opencv_upright(data: bytes) -> tuple[Array, Array | None]:
    return opencv(data, cv2.IMREAD_COLOR)


def draft(data: bytes) -> Array:
    picture = Image.open(io.BytesIO(data))
    picture.draft(None, (WIDTH // 4, HEIGHT // 4))
    return np.array(picture.convert("RGB")).transpose(2, 0, 1)


def save(picture: Image.Image, kind: str, **options: Any) -> bytes:
    output = io.BytesIO()
    picture.copy().save(output, kind, **options)
    return output.getvalue()


def in_every_mode() -> dict[str, Image.Image]:
    rgba = Image.fromarray(RGBA)
    modes = {mode: RGB.convert(mode) for mode in ("1", "L", "RGB", "RGBX", "CMYK", "YCbCr")}
    modes |= {"RGBA": rgba, "LA": rgba.convert("LA"), "P": RGB.quantize(30), "P4": RGB.quantize(4)}
    modes |= {"P+alpha": rgba.quantize(30), "PA": modes["P"].convert("PA")}
    modes["PA"].putalpha(rgba.getchannel("A"))
    modes["LAB"] = Image.frombytes("LAB", RGB.size, RGB.tobytes())
    deep = X * 1700 + Y
    for mode, dtype in {"I;16": "<u2", "I;16L": "<u2", "I;16B": ">u2"}.items():
        modes[mode] = Image.frombytes(mode, RGB.size, deep.astype(dtype).tobytes())
    modes["I"] = Image.fromarray((deep * 2 - 500).astype(np.int32))
    modes["F"] = Image.fromarray((deep / 7 - 3).astype(np.float32))
    return modes


def pillow_options() -> dict[str, list[dict[str, Any]]]:
    animated = {"save_all": True, "append_images": [RGB.rotate(180)]}
    general = ("tiff_lzw", "tiff_adobe_deflate", "tiff_deflate", "packbits", "lzma", "zstd")
    return {
        "JPEG": [
            *({"subsampling": s, "progressive": p} for s in (0, 1, 2) for p in (False, True)),
            *({"quality": 100, "optimize": True}, {"keep_rgb": True}, {"smooth": 50}),
            *({"restart_marker_blocks": 1}, {"restart_marker_rows": 1, "progressive": True}),
            {"icc_profile": b"x" * 70000, "comment": "\xff\xd9", "dpi": (300, 300)},
            {"qtables": [[300] * 64]},
        ],
        "MPO": [{}, animated],
        "PNG": [
            *({}, {"optimize": True}, {"compress_level": 0}, {"bits": 4}, {"bits": 1}),
            *({"transparency": 0}, {"transparency": (0, 0, 0)}, {"transparency": b"\0\x80\xff\1"}),
            *(animated, animated | {"default_image": True}, animated | {"blend": 1, "disposal": 1}),
        ],
        "BMP": [{}],
        "GIF": [
            *({}, {"interlace": False}, {"optimize": False}, {"transparency": 1}),
            *(animated, animated | {"disposal": 2, "loop": 0, "comment": "x" * 300}),
        ],
        "WEBP": [
            *({}, {"lossless": True}, {"lossless": True, "exact": True}, {"alpha_quality": 20}),
            *(animated, animated | {"lossless": True}, animated | {"background": (9, 9, 9, 9)}),
        ],
        "PPM": [{}],
        "TIFF": [
            *({}, {"big_tiff": True}, animated, {"tiffinfo": {278: 4}}, {"tiffinfo": {262: 0}}),
            *({"compression": c, "strip_size": 300} for c in general),
            *({"compression": c} for c in ("jpeg", "tiff_ccitt", "group3", "group4")),
            *({"compression": "tiff_lzw", "tiffinfo": {317: p}} for p in (2, 3)),
            {"compression": "tiff_lzw", "tiffinfo": {266: 2}},
        ],
    }


def suits(mode: str, kind: str, options: dict[str, Any]) -> bool:
    """Pillow passes anything on to libtiff, which may crash on what makes no sense."""
    compression, tags = options.get("compression"), options.get("tiffinfo", {})
    if compression in ("tiff_ccitt", "group3", "group4"):
        return mode == "1"
    if compression == "jpeg":
        return mode in ("L", "RGB", "CMYK", "YCbCr", "RGBA", "LA")
    if 266 in tags:
        return mode in ("1", "L", "P", "RGB", "I;16")
    if 317 in tags:
        return mode == "F" if tags[317] == 3 else mode != "1"
    return 262 not in tags or mode in ("1", "L", "I;16", "F")


def written_by_pillow() -> Iterator[Case]:
    for (mode, picture), (kind, choices) in itertools.product(in_every_mode().items(), pillow_options().items()):
        for number, options in enumerate(choices):
            if not suits(mode, kind, options):
                continue
            try:
                data = save(picture, kind, **options)
            except (OSError, ValueError, TypeError, KeyError, UnboundLocalError):
                continue  # The format has no such mode.
            # Pillow cannot read all of these back, and needs a colour profile to convert LAB.
            is_rare = kind == "TIFF" and mode in ("YCbCr", "LAB", "I;16B")
            yield f"pillow_{mode}_{number}.{kind.lower()}", data, opencv if is_rare else pillow


def opencv_options() -> dict[str, list[dict[str, int]]]:
    sampling = (0x411111, 0x221111, 0x211111, 0x121111, 0x111111)
    return {
        "jpg": [
            *({"JPEG_SAMPLING_FACTOR": s, "JPEG_PROGRESSIVE": p} for s in sampling for p in (0, 1)),
            *({"JPEG_RST_INTERVAL": 1, "JPEG_OPTIMIZE": 1}, {"JPEG_LUMA_QUALITY": 20}),
        ],
        "png": [
            *({}, {"PNG_BILEVEL": 1}, {"PNG_COMPRESSION": 0}, {"PNG_ZLIBBUFFER_SIZE": 6}),
            *({"PNG_STRATEGY": s} for s in range(5)),
            *({"PNG_FILTER": f} for f in (8, 16, 32, 64, 128, 248)),
        ],
        "bmp": [{"BMP_COMPRESSION": 0}, {"BMP_COMPRESSION": 3}],
        "gif": [{}, {"GIF_TRANSPARENCY": 128}, {"GIF_COLORTABLE": 1}, {"GIF_QUALITY": 3}],
        "webp": [{}, {"WEBP_QUALITY": 50}],
        **{name: [{"PXM_BINARY": 0}, {"PXM_BINARY": 1}] for name in ("pbm", "pgm", "ppm")},
        "pfm": [{}],
        "tiff": [
            *({}, {"TIFF_ROWSPERSTRIP": 4}, {"TIFF_COMPRESSION": 7, "TIFF_ROWSPERSTRIP": 16}),
            *({"TIFF_COMPRESSION": c} for c in (1, 8, 32773, 32946, 34676, 34925, 50000)),
            *({"TIFF_COMPRESSION": 5, "TIFF_PREDICTOR": p} for p in (1, 2, 3)),
        ],
    }


def in_every_type() -> dict[str, Array]:
    wide = RGBA.astype(np.int64)
    values = {"uint8": wide, "int8": wide - 128, "uint16": wide * 250, "int16": wide * 200 - 9000}
    values |= {"int32": wide * 60000 - 7, "float32": wide / 255 + 0.1, "float64": wide / 256}
    return {dtype: array.astype(dtype) for dtype, array in values.items()}


def written_by_opencv() -> Iterator[Case]:
    for (dtype, array), channels, (kind, choices) in itertools.product(
        in_every_type().items(), (1, 3, 4), opencv_options().items()
    ):
        if kind != "tiff" and dtype not in ("uint8", "uint16", "float32"):
            continue  # They would be converted to one of these.
        reader: Reader = pillow if kind == "gif" else opencv  # OpenCV blackens what is transparent.
        for number, options in enumerate(choices):
            if "PNG_BILEVEL" in options and channels > 1:
                continue
            flags = [n for k, v in options.items() for n in (getattr(cv2, "IMWRITE_" + k), v)]
            try:
                written, data = cv2.imencode("." + kind, array[..., :channels].copy(), flags)
            except cv2.error:
                continue
            if written:
                yield f"opencv_{dtype}x{channels}_{number}.{kind}", data.tobytes(), reader


def exif(orientation: int | None) -> bytes:
    tags = Image.Exif()
    tags[0x10F] = "a camera"
    if orientation is not None:
        tags[ORIENTATION_TAG] = orientation
    return tags.tobytes()


def xmp(orientation: int, element: bool = False) -> bytes:
    text = "><tiff:Orientation>%d</tiff:Orientation" if element else ' tiff:Orientation="%d"/'
    return f"<x:xmpmeta><rdf:Description{text % orientation}></x:xmpmeta>".encode()


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def png_records(orientation: int) -> dict[str, bytes]:
    block = exif(orientation)
    digits = block.hex()
    lines = "\n".join(digits[i : i + 72] for i in range(0, len(digits), 72))
    profile = f"\nexif\n{len(block):8}\n{lines}\n".encode()
    records = {"exif": chunk(b"eXIf", block[6:]), "text": chunk(b"tEXt", b"exif\0" + block)}
    texts = {"hex": (b"Raw profile type exif", profile), "xmp": (b"XML:com.adobe.xmp", xmp(orientation))}
    for name, (key, text) in texts.items():
        records[name + "_t"] = chunk(b"tEXt", key + b"\0" + text)
        records[name + "_z"] = chunk(b"zTXt", key + b"\0\0" + zlib.compress(text))
        records[name + "_i"] = chunk(b"iTXt", key + b"\0\0\0en\0key\0" + text)
        records[name + "_iz"] = chunk(b"iTXt", key + b"\0\1\0\0\0" + zlib.compress(text))
    return records


def oriented() -> Iterator[Case]:
    for kind, orientation in itertools.product(("JPEG", "MPO", "PNG", "WEBP", "TIFF"), range(10)):
        yield f"exif_{orientation}.{kind.lower()}", save(RGB, kind, exif=exif(orientation)), pillow
    for orientation, (mode, compression) in itertools.product(
        range(1, 9), (("RGB", "tiff_lzw"), ("YCbCr", "jpeg"), ("L", "packbits"))
    ):
        tags = {ORIENTATION_TAG: orientation}
        data = save(RGB.convert(mode), "TIFF", compression=compression, tiffinfo=tags)
        yield f"tag_{orientation}_{compression}.tiff", data, pillow
    for kind, element, tagged in itertools.product(("JPEG", "WEBP"), (False, True), (None, 0, 1, 3)):
        data = save(RGB, kind, xmp=xmp(6, element), exif=exif(tagged))
        yield f"xmp_{element}_{tagged}.{kind.lower()}", data, pillow
    yield "xmp_only.webp", save(RGB, "WEBP", xmp=xmp(8)), pillow
    yield "xmp_only.tiff", save(RGB, "TIFF", tiffinfo={700: xmp(3)}), pillow
    data = save(RGB, "WEBP", exif=exif(6), save_all=True, append_images=[RGB.rotate(180)])
    yield "exif_animated.webp", data, pillow

    png = cv2.imencode(".png", RGBA, [cv2.IMWRITE_PNG_ZLIBBUFFER_SIZE, 16])[1].tobytes()
    for name, record in png_records(6).items():
        yield f"early_{name}.png", png[:33] + record + png[33:], pillow
        yield f"late_{name}.png", png[:-12] + record + png[-12:], pillow
        yield f"unended_{name}.png", png[:-12] + record, pillow
        yield f"rival_{name}.png", png[:33] + png_records(3)["hex_z"] + png[33:-12] + record + png[-12:], pillow
    yield "after_end.png", png + png_records(6)["exif"], pillow

    jpeg, block = save(RGB, "JPEG"), exif(6)
    packet = b"http://ns.adobe.com/xap/1.0/\0"
    for name, bodies, reader in (
        ("xmp_first", [packet + xmp(3), block], pillow),
        ("other_first", [b"FLIR\0", block], pillow),
        ("twice", [block, exif(3)], pillow),
        ("second", [exif(None), block], opencv_upright),
        ("split", [block[:20], block[:6] + block[20:]], pillow),
        ("prefixed_twice", [block[:6] + block], pillow),
    ):
        segments = b"".join(segment(0xE1, body) for body in bodies)
        yield f"app1_{name}.jpg", jpeg[:2] + segments + jpeg[2:], reader
    scan = jpeg.index(b"\xff\xda")
    yield "app1_last.jpg", jpeg[:scan] + segment(0xE1, block) + jpeg[scan:], pillow


def like(original: bytes) -> Reader:
    return lambda _: pillow(original)


def ragged() -> Iterator[Case]:
    """Each of these has all its pixels, whether or not a peer puts up with it."""
    rgba = Image.fromarray(RGBA)
    tags = {305: "the name of a program"}
    originals = {  # With the number of bytes that follow the pixels.
        "baseline.jpg": (save(RGB, "JPEG"), 2),
        "progressive.jpg": (save(RGB, "JPEG", progressive=True), 2),
        "restarts.jpg": (save(RGB, "JPEG", restart_marker_blocks=1), 2),
        "rgba.png": (save(rgba, "PNG"), 20),
        "palette.png": (save(RGB.quantize(9), "PNG"), 20),
        "palette.gif": (save(RGB, "GIF"), 2),
        "rgb.bmp": (save(RGB, "BMP"), 1),
        "grey.bmp": (save(RGB.convert("L"), "BMP"), 3),
        "rgb.ppm": (save(RGB, "PPM"), 0),
        "plain.pgm": (b"P2 2 1 255 7 100\n", 1),
        "grey.tiff": (save(RGB.convert("L"), "TIFF", compression="tiff_lzw"), 4),
        "named.tiff": (save(RGB, "TIFF", compression="tiff_lzw", tiffinfo=tags), 20),
        "lossy.webp": (save(RGB, "WEBP"), 0),
    }
    for quality in range(40, 100):
        data = save(rgba, "WEBP", lossless=True, quality=quality, method=quality % 7)
        if data[16] % 2:
            originals["padded.webp"] = (data, 1)
    for name, (data, spare) in originals.items():
        for cut in range(1, spare + 1):
            yield f"cut_{cut}_{name}", data[:-cut], like(data)
        for number, tail in enumerate((b"\n", bytes(300), b"some text " * 9, data)):
            yield f"tail_{number}_{name}", data + tail, like(data)
    for name in ("baseline.jpg", "progressive.jpg", "restarts.jpg"):
        data = originals[name][0]
        yield f"zeros_for_end_{name}", data[:-2] + bytes(99), like(data)
        for number, padding in enumerate((b"\0", b"ab", bytes(500), b"\xff" * 40)):
            yield f"padded_{number}_{name}", data[:-2] + padding + data[-2:], like(data)
        for marker in (b"\xff\xdb", b"\xff\xc4", b"\xff\xda"):
            stray = data.replace(marker, b"stray bytes of text" + marker, 1)
            yield f"stray_{marker.hex()}_{name}", stray, like(data)

    data = originals["baseline.jpg"][0]
    yield "no_tables.jpg", data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :], pillow
    data = originals["rgba.png"][0]
    wrong = chunk(b"tEXt", b"a\0b")[:-4] + bytes(4)
    yield "checksum_early.png", data[:33] + wrong + data[33:], opencv
    yield "checksum_late.png", data[:-12] + wrong + data[-12:], pillow
    yield "checksum_pixels.png", data[:-16] + bytes(4) + data[-12:], pillow
    yield "zeros_for_end.png", data[:-12] + bytes(40), pillow
    yield "empty_chunk.png", data[:33] + chunk(b"IDAT", b"") + data[33:], pillow
    yield "unknown_chunk.png", data[:33] + chunk(b"ABCD", b"1") + data[33:], pillow
    yield "suggested_palette.png", data[:33] + chunk(b"PLTE", b"123") + data[33:], pillow
    data = originals["palette.png"][0]
    yield "late_alpha.png", data[:-12] + chunk(b"tRNS", b"\0\x80") + data[-12:], pillow
    data = originals["palette.gif"][0]
    frame = data.index(b",\0\0\0\0")
    yield "stray.gif", data[:frame] + b"\0\0x" + data[frame:], pillow
    data = cv2.imencode(".bmp", RGBA, [cv2.IMWRITE_BMP_COMPRESSION, 3])[1].tobytes()
    yield "blank_fields.bmp", data[:54] + bytes(16) + data[70:], pillow
    for name in ("rgb.bmp", "grey.bmp"):
        data = originals[name][0]
        for offset in (0, 54):
            yield f"offset_{offset}_{name}", data[:10] + struct.pack("<I", offset) + data[14:], pillow
        yield f"no_sizes_{name}", data[:2] + bytes(4) + data[6:34] + bytes(4) + data[38:], pillow


def is_turned(pixels: Array) -> bool:
    """Those that record an orientation are all of RGB, whose darkest corner is its first."""
    corners = pixels[:2].sum(axis=0)[:: pixels.shape[1] - 1, :: pixels.shape[2] - 1]
    return bool(corners.argmin() != 0 or pixels.shape[1:] != (HEIGHT, WIDTH))


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    rows = ["file\tlabels\tdraft\tturned"]
    for group in (written_by_pillow, written_by_opencv, oriented, ragged):
        for name, data, reader in group():
            pixels, labels = reader(data)
            is_plain_jpeg = data.startswith(b"\xff\xd8") and group not in (oriented, ragged)
            arrays = {"": pixels, ".labels": labels, ".draft": draft(data) if is_plain_jpeg else None}
            (folder / name).write_bytes(data)
            for suffix, array in arrays.items():
                if array is not None:
                    np.save(folder / f"{name}{suffix}.npy", np.ascontiguousarray(array, np.float64))
            flags = (labels is not None, is_plain_jpeg, group is oriented and is_turned(pixels))
            rows.append("\t".join([name, *("yes" if flag else "" for flag in flags)]))
    (folder / "pictures.tsv").write_text("\n".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
