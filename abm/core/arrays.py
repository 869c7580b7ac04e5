"""Arrays for kernels, and names for their types. The replication axis is always the last."""

import math
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from abm.core.compiled import kernel

Array = NDArray[Any]
# A kernel method is compiled for the type and the number of dimensions that its annotations give.
Floats = Annotated[NDArray[np.float64], np.float64, 1]
Ints = Annotated[NDArray[np.int32], np.int32, 1]
Keys = Annotated[NDArray[np.uint64], np.uint64, 1]
Bools = Annotated[NDArray[np.bool_], np.bool_, 1]
FloatMatrix = Annotated[NDArray[np.float64], np.float64, 2]
IntMatrix = Annotated[NDArray[np.int32], np.int32, 2]
KeyMatrix = Annotated[NDArray[np.uint64], np.uint64, 2]

BLOCK = 256  # replications that a kernel settles together, in the fastest cache
FEW = 3  # rows, among which a vector pass over each is quicker than looking one entry up
LANES = 16  # floats that `two_highest` reads at once
_LINE = 64  # bytes in a cache line


class Shared:
    """Holds arrays that nothing changes, so that batches share it instead of copying it."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def spaced(first: int, last: int, most: int) -> Array:
    """At most so many evenly spaced whole numbers from `first` to `last`, in rising order."""
    return np.unique(np.linspace(first, last, most).round().astype(int))


def zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Zeros for a hot loop. They start on a cache line, so that no vector straddles two.

    They are also written out, since a masked load from a page that was never touched is very slow.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.full(size + _LINE, 0, np.uint8)
    return room[-room.ctypes.data % _LINE :][:size].view(dtype).reshape(shape)


def scratch(size: int, dtype: DTypeLike) -> Array:
    """An empty array of a small constant size, which a kernel keeps on the stack.

    It costs nothing to make, is known to overlap no other array, and must not be returned.
    """
    return np.empty(size, dtype)


def prefetch(array: Array, index: np.uint64) -> None:
    """For kernels: begin to bring an entry of a flat array into the cache, and do not wait."""


def two_highest(array: Floats, start: np.uint64, count: int) -> tuple[float, float, int]:
    """For kernels: the two highest of `count` floats from `start` on, and the first place of the
    highest among them. None may be NaN, and the array must have `LANES` entries from `start` on."""
    raise NotImplementedError("only a kernel can call this")


@kernel
def copy_into(target: Array, source: Array) -> None:
    """Copy a flat array. In a kernel this is far quicker than assigning to a slice."""
    if len(source) != len(target):
        raise IndexError("expected one value for each replication")
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def copy_checked(target: Ints, choice: Ints, options: int) -> None:
    """Copy another rule's choices, if they are safe to use as indices in a kernel."""
    copy_into(target, choice)
    highest = np.uint32(0)
    for r in range(len(target)):
        highest = max(highest, np.uint32(target[r]))
    if highest >= options:
        raise IndexError("a rule must give each replication one of the arms or actions, from 0 on")
