"""Divide the learner's work into tasks, which the caller may run elsewhere."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ParallelMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like `map`: the results come in the order of the tasks."""


def map_slices(
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item], size: int, parallel_map: ParallelMap
) -> Iterable[Result]:
    """The work's result for each slice of the items, in order. No items make one empty slice.

    A single slice is done here, as sending it away would only add time.
    """
    if len(items) <= size:
        return [work(items)]
    return parallel_map(work, [items[start : start + size] for start in range(0, len(items), size)])
