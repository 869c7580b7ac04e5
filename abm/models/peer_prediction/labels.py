"""The types of signals and reports, which are numbered from 0."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Labels = Annotated[NDArray[np.int16], np.int16, 1]
LabelMatrix = Annotated[NDArray[np.int16], np.int16, 2]

MOST_LABELS = 30
UNSEEN = -1  # the signal of a rater who did not look
