import numpy as np
from scipy import stats

from abm.core.alias import AliasTable
from abm.core.streams import Streams


def test_each_distribution_gives_its_own_values_with_their_chances():
    rng = np.random.default_rng(0)
    matrix = rng.random((6, 9)) * (rng.random((6, 9)) < 0.7)
    matrix[0], matrix[1] = np.eye(9)[4], 1
    matrix /= matrix.sum(axis=1, keepdims=True)
    which = np.arange(300_000, dtype=np.int32) % 6
    keys = Streams(1, range(len(which))).keys()
    values = AliasTable.of_rows(matrix).draw(which, keys, 3, np.empty_like(which))
    counts = np.bincount(which * 9 + values, minlength=54).reshape(6, 9)
    assert not counts[matrix == 0].any()
    assert stats.chisquare(counts[matrix > 0], 50_000 * matrix[matrix > 0], ddof=5).pvalue > 1e-4
