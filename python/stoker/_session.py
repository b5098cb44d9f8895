"""One open stoker_loader, made safe for Python's threads, signals, forks and exit."""

from __future__ import annotations

import ctypes
import os
import threading
import time
import weakref
from array import array
from collections.abc import Iterable
from typing import Any, Callable

from stoker import _json, _library

Sampler = Callable[[int, int], Iterable[int]]


class _Handle:
    """The part of a session that closing needs, which must not keep the session alive."""

    def __init__(self, sampler: Sampler | None) -> None:
        self.address: int | None = None
        self.lock = threading.RLock()
        self.process = os.getpid()
        self.calling = False
        self.sampler = sampler
        self.callback = _library.CSampler(self._sample) if sampler else _library.CSampler()
        self.indices = array("q")
        self.error: BaseException | None = None

    def _sample(self, _context: None, epoch: int, size: int, indices: Any) -> int:
        assert self.sampler
        try:
            self.indices = array("q", self.sampler(epoch, size))
        except BaseException as error:  # It cannot pass through C, so it is raised once the call is over.
            self.error = error
            return -1
        indices[0] = self.indices.buffer_info()[0]
        return len(self.indices)

    def take_error(self) -> BaseException:
        error, self.error = self.error, None
        return error or _library.last_error()

    def open(self, dataset: bytes | None, settings: bytes, state: bytes | None, ended: threading.Event) -> None:
        with self.lock:
            self.address = _library.open_with_sampler(dataset, settings, state, self.callback, None)
            self.error = None if self.address else self.take_error()
        ended.set()

    def close(self, end: Callable[[int | None], None] = _library.close) -> None:
        if os.getpid() != self.process:
            return
        with self.lock:
            if self.calling:
                raise _library.Error("a loader cannot be closed by its own sampler")
            address, self.address = self.address, None
            end(address)


class Session:
    def __init__(self, dataset: bytes | None, settings: dict[str, Any], state: Any, sampler: Sampler | None) -> None:
        self._handle = handle = _Handle(sampler)
        arguments = (dataset, _json.encode(settings), None if state is None else _json.encode(state))
        ended, abandoned = threading.Event(), threading.Event()

        def open_unless_abandoned() -> None:
            handle.open(*arguments, ended)
            if abandoned.is_set():
                handle.close()

        # A script's init may take minutes and cannot be stopped, so Ctrl-C leaves it to finish by itself.
        threading.Thread(target=open_unless_abandoned, name="stoker-open", daemon=True).start()
        try:
            ended.wait()
        except BaseException:
            abandoned.set()
            if ended.is_set():
                handle.close()
            raise
        if not handle.address:
            raise handle.take_error()
        weakref.finalize(self, handle.close, _library.drop)

    def close(self) -> None:
        self._handle.close()

    def call(self, function: Any, *arguments: Any) -> Any:
        """Calls a function of stoker.h on the loader, and raises if it fails."""
        handle = self._handle
        if os.getpid() != handle.process:
            raise _library.Error("the loader was made before this process forked; make a new one")
        with handle.lock:
            if not handle.address:
                raise _library.Error("the loader has been closed")
            was_calling = handle.calling
            try:
                handle.calling = True
                result = function(handle.address, *arguments)
            finally:
                handle.calling = was_calling
            if result is None or result == _library.ERROR:
                raise handle.take_error()
            return result

    def take_batch(self, read: Callable[[_library.CBatch], Any], function: Any, *arguments: Any) -> Any:
        """What `read` makes of the batch that a function of stoker.h gives, or None if it gives none."""
        batch = ctypes.POINTER(_library.CBatch)()
        try:
            while self.call(function, *arguments, ctypes.byref(batch)) == _library.PENDING:
                time.sleep(0.001)  # Locks are not fair: without a pause, no other thread gets its turn.
            return read(batch.contents) if batch else None
        finally:
            _library.batch_release(batch)

    def next_batch(self, read: Callable[[_library.CBatch], Any]) -> Any:
        # Python runs its signal handlers between the short waits.
        return self.take_batch(read, _library.next_batch, 50)
