"""A pandas or Polars DataFrame, where a file is taken."""

import hashlib
import io
from dataclasses import dataclass, field
from typing import Any

from abm.core.errors import InputError


@dataclass(frozen=True)
class DataFrameCopy:
    """A DataFrame as it was when given. As with a file, only its identity goes to the workers."""

    digest: str
    parquet: bytes = field(default=b"", compare=False, repr=False)
    name = "the DataFrame"

    def __reduce__(self) -> tuple[Any, ...]:
        return DataFrameCopy, (self.digest,)

    def __deepcopy__(self, memo: Any) -> "DataFrameCopy":
        return self


def copied(value: Any) -> Any:
    """A `DataFrameCopy` of a DataFrame, or any other value as it is."""
    if not (hasattr(value, "columns") and hasattr(value, "__arrow_c_stream__")):
        return value
    import pyarrow as pa
    import pyarrow.parquet

    try:
        if hasattr(value, "iloc"):  # a named index, as after `groupby`, follows the columns
            levels = [name for name in value.index.names if name and name not in value.columns]
            pairs = [*value.items(), *((n, value.index.get_level_values(n)) for n in levels)]
            columns = [x.astype("string") if x.dtype == object else x for _, x in pairs]
            value = pa.table(list(map(pa.array, columns)), [str(name) for name, _ in pairs])
        table, out = pa.table(value).combine_chunks(), io.BytesIO()
        pyarrow.parquet.write_table(table, out, use_dictionary=False, store_schema=False)
    except pa.ArrowException as error:
        raise InputError(f"cannot read the DataFrame ({error}); drop that column") from None
    return DataFrameCopy(hashlib.sha256(out.getbuffer()).hexdigest(), out.getvalue())


def with_copies(value: Any, key: object = "") -> Any:
    """A scenario with each DataFrame at a `path` copied now, rather than once for each cell."""
    if isinstance(value, dict):
        return {name: with_copies(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_copies(item, key) for item in value]
    return copied(value) if str(key).rpartition(".")[2] == "path" else value
