"""Fitted arrays that the core checks and lays out for its kernels once, on first use."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

Copy = TypeVar("Copy")


class LaidOut(ABC, Generic[Copy]):
    # In a slot, the core's copy is no part of the state that is saved or pickled.
    __slots__ = ("__dict__", "_copy")

    @abstractmethod
    def _lay_out(self) -> Copy: ...

    def _in_core(self) -> Copy:
        try:
            return self._copy
        except AttributeError:
            self._copy: Copy = self._lay_out()
            return self._copy

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__
