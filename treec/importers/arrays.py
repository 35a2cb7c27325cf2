"""Binary trees as the libraries keep them, in parallel arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from treec.importers.columns import Column
from treec.ir import Branch, Guard, Leaf, ModelError, Node, Stats, Subtree


class SplitColumns(NamedTuple):
    """The columns that a file's splits name by number."""

    columns: Sequence[Column]
    categorical: Sequence[bool]

    def tested(self, feature: int, categorical: bool) -> Column:
        if not 0 <= feature < len(self.columns):
            raise ModelError(f"a split tests feature {feature}, but there are only {len(self.columns)}")
        column = self.columns[feature]
        if self.categorical[feature] != categorical:
            raise ModelError(f"{column.input.name!r} is used both as a category and as a number")
        return column


def binary_tree(
    left: Sequence[int],
    right: Sequence[int],
    stats: Sequence[Stats | None],
    goes_left: Callable[[int], Guard],
    leaf: Callable[[int], Leaf],
) -> Subtree:
    """The tree whose root is at index 0 and whose leaves have a negative `left`."""
    size = len(left)
    order = [0]
    for index in order:
        if not 0 <= index < size:
            raise ModelError(f"a split leads to node {index}, which does not exist")
        if left[index] >= 0:
            order += left[index], right[index]
            if len(order) > size:
                raise ModelError("the splits form a cycle, or lead to more nodes than there are")
    built: dict[int, Subtree] = {}
    for index in reversed(order):
        if left[index] < 0:
            built[index] = leaf(index)
        else:
            built[index] = Node((Branch(goes_left(index), built[left[index]]),), built[right[index]], stats[index])
    return built[0]
