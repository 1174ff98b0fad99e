"""How a long call reports its progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None] | None
"""Called with the steps done and the steps in all."""
