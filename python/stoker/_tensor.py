"""A batch's memory, offered through DLPack."""

from __future__ import annotations

import ctypes
from typing import Any, NoReturn

from stoker import _library

_CPU = (1, 0)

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
        if copy or (dl_device is not None and tuple(dl_device) != _CPU):
            raise BufferError("a stoker.Tensor can only be shared, on the CPU")
        if max_version is not None and max_version[0] >= 1:
            managed, name = _library.tensor_to_dlpack_versioned(self._address), _capsules.stoker_versioned_capsule_name
        else:
            managed, name = _library.tensor_to_dlpack(self._address), _capsules.stoker_capsule_name
        if not managed:
            raise _library.last_error()
        return _new_capsule(managed, name, _capsules.stoker_destroy_capsule)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        array = numpy.from_dlpack(self)
        return array.astype(dtype or array.dtype, copy=bool(copy))
