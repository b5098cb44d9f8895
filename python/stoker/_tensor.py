"""A batch's memory, offered through DLPack."""

from __future__ import annotations

import ctypes
from typing import Any, NoReturn

from stoker import _library

_CPU = (1, 0)
# In a DLManagedTensorVersioned, the flags follow the version and two pointers.
_FLAGS_OFFSET, _IS_COPIED = 8 + 2 * ctypes.sizeof(ctypes.c_void_p), 2

_capsules = ctypes.CDLL(str(_library.FOLDER / "capsule.so"))
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Tensor:
    """Give it to `torch.from_dlpack` or `numpy.from_dlpack`. Its memory returns to the pool with its last user."""

    __slots__ = ("_address",)

    # The module's names may be gone by the time the last tensor is.
    _release = _library.tensor_release

    def __init__(self, address: int) -> None:
        _library.tensor_retain(address)
        self._address = address

    def __del__(self) -> None:
        self._release(getattr(self, "_address", None))

    @property
    def shape(self) -> tuple[int, ...]:
        view = _library.CTensor.from_address(self._address)
        return tuple(view.shape[: view.dims])

    @property
    def dtype(self) -> str:
        return _library.DTYPES[_library.CTensor.from_address(self._address).dtype]

    def data_ptr(self) -> int:
        return _library.CTensor.from_address(self._address).data or 0

    def __repr__(self) -> str:
        return f"stoker.Tensor({self.dtype}, shape={self.shape})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stoker.Tensor cannot be copied or pickled; convert it with from_dlpack first")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != _CPU:
            raise BufferError("a stoker.Tensor can only be exported on the CPU")
        if copy is None:
            # Later batches share such memory, and PyTorch takes no notice of DLPack's read-only flag.
            copy = _library.CTensor.from_address(self._address).read_only
        versioned = max_version is not None and max_version[0] >= 1
        export = _library.tensor_to_dlpack_versioned if versioned else _library.tensor_to_dlpack
        copied = _library.tensor_copy(self._address) if copy else None
        if copy and not copied:
            raise _library.last_error()
        managed = export(copied or self._address)
        self._release(copied)
        if not managed:
            raise _library.last_error()
        if copy and versioned:
            ctypes.c_uint64.from_address(managed + _FLAGS_OFFSET).value |= _IS_COPIED
        name = _capsules.stoker_versioned_capsule_name if versioned else _capsules.stoker_capsule_name
        return _new_capsule(managed, name, _capsules.stoker_destroy_capsule)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        # Only NumPy 2.1 and later take `copy`, and only they can share memory that is read-only.
        must_share = copy is False and _library.CTensor.from_address(self._address).read_only
        array = numpy.from_dlpack(self, copy=False) if must_share else numpy.from_dlpack(self)
        if copy is False and array.dtype != (dtype or array.dtype):
            raise ValueError(f"a tensor of {array.dtype} cannot become {numpy.dtype(dtype)} without a copy")
        return array.astype(dtype or array.dtype, copy=bool(copy))
