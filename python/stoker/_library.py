"""The declarations of stoker.h. ctypes lets go of the GIL for the length of each call."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent / "_prefix" / "lib"

ERROR, OK, END, PENDING = -1, 0, 1, 2
NEXT_EPOCH = -1
DTYPES = ("uint8", "uint16", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64")


class Error(RuntimeError):
    """Wrong settings, bad data, or a script's error with the Lua lines that led to it."""


class CTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("dims", c_int),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("read_only", ctypes.c_bool),
    )


class CField(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("tensor", c_void_p), ("text", c_void_p), ("text_length", c_size_t))


class CBatch(ctypes.Structure):
    _fields_ = (
        ("number", c_int64),
        ("epoch", c_int64),
        ("sample_count", c_size_t),
        ("indices", c_void_p),
        ("repeated", c_void_p),
        ("field_count", c_size_t),
        ("fields", POINTER(CField)),
        ("json", c_char_p),
    )


CSampler = ctypes.CFUNCTYPE(c_int64, c_void_p, c_int64, c_int64, POINTER(c_void_p))

try:
    _library = ctypes.CDLL(str(FOLDER / "libstoker.so.0"))
except OSError as error:
    raise ImportError(f"stoker must be installed with pip, and needs LuaJIT's and yajl's libraries: {error}") from None


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"stoker_{name}", _library))


version = _declare("version", c_char_p)
_error = _declare("error", c_char_p)
open_with_sampler = _declare("open_with_sampler", c_void_p, c_char_p, c_char_p, c_char_p, CSampler, c_void_p)
close = _declare("close", None, c_void_p)
drop = _declare("drop", None, c_void_p)
rearrange = _declare("rearrange", c_int, c_void_p, c_char_p)
run_after = _declare("run_after", c_int, c_void_p, c_int64, c_int64)
next_batch = _declare("next", c_int, c_void_p, c_int, POINTER(POINTER(CBatch)))
sample = _declare("sample", c_int, c_void_p, c_int64, c_int64, POINTER(POINTER(CBatch)))
preview = _declare("preview", c_int, c_void_p, c_char_p, POINTER(POINTER(CBatch)))
extent = _declare("extent", c_char_p, c_void_p)
size = _declare("size", c_int64, c_void_p)
batches = _declare("batches", c_int64, c_void_p)
state = _declare("state", c_char_p, c_void_p)
stats = _declare("stats", c_char_p, c_void_p)
attribute = _declare("attribute", c_char_p, c_void_p, c_char_p)
batch_release = _declare("batch_release", None, POINTER(CBatch))
tensor_retain = _declare("tensor_retain", None, c_void_p)
tensor_release = _declare("tensor_release", None, c_void_p)
tensor_copy = _declare("tensor_copy", c_void_p, c_void_p)
tensor_to_dlpack = _declare("tensor_to_dlpack", c_void_p, c_void_p)
tensor_to_dlpack_versioned = _declare("tensor_to_dlpack_versioned", c_void_p, c_void_p)


def last_error() -> Error:
    return Error(os.fsdecode(_error()))
