"""A hash of any object's contents that is the same in every process."""

import contextlib
import hashlib
import io
import pickle
import random
import sys
from typing import Any

import numpy as np


class _Pickler(pickle.Pickler):
    """Replaces the objects whose pickles depend on more than their contents."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str):  # otherwise, it would matter whether equal texts are one object
            return value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):
            return sorted(map(content_hash, value))
        if value is random.seed.__self__ or value is np.random.rand.__self__:  # type: ignore[attr-defined]
            return b"a global generator"  # which SciPy's distributions hold, among others
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
            frame = pandas.DataFrame(value)
            with contextlib.suppress(TypeError):  # cells that are lists cannot be hashed so
                rows = pandas.util.hash_pandas_object(frame).to_numpy().tobytes()
                return [list(map(str, frame.columns)), rows]
        return None


def content_hash(value: Any) -> str:
    """Sixteen hexadecimal digits. A value that cannot be pickled raises an error.

    >>> content_hash({"a": {1, 9, 17}}) == content_hash({"a": {17, 9, 1}})
    True
    """
    _Pickler(buffer := io.BytesIO(), protocol=5).dump(value)
    return hashlib.sha256(buffer.getbuffer()).hexdigest()[:16]
