"""The independent simulators that the claims cite. None uses the product's code.

A module is named after the model, and its ``rerun(rng)`` yields each claim's text with independent
draws of the claimed value: replications, or means of batches of them.
"""

from collections.abc import Iterator

from numpy.typing import ArrayLike

Draws = Iterator[tuple[str, ArrayLike]]
