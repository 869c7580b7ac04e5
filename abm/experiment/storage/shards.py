"""Records as Parquet. Every shard of a study has the same columns."""

import functools
import io
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from abm.core.arrays import Array
from abm.experiment.running.batch import Played

_GROUP_ROWS = 2**16  # so few stay in the processor's cache from reordering to compression


def encode_table(table: Mapping[str, list[Any]]) -> bytes:
    """A table that a Mesa model keeps. A column that Parquet cannot hold is stored as text."""

    def column(cells: list[Any]) -> pa.Array:
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError):
            return pa.array([None if cell is None else str(cell) for cell in cells])

    sink = io.BytesIO()
    pq.write_table(pa.table({name: column(cells) for name, cells in table.items()}), sink)
    return sink.getvalue()


def decode(data: bytes, replications: range, metrics: list[str]) -> Played:
    """A shard's values of those of these metrics that it has."""
    table = pq.ParquetFile(pa.BufferReader(data)).read(["round", *metrics], use_threads=False)
    values = {n: table[n].to_numpy().reshape(len(replications), -1) for n in table.column_names}
    return Played(replications, values.pop("round")[0], values)


@dataclass(frozen=True)
class Columns:
    """The columns of a study's records: the swept keys with their types, and the metrics."""

    swept: Mapping[str, str]
    metrics: list[str]

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> "Columns":
        """The columns that a manifest describes."""
        return cls(manifest["swept"], [metric["name"] for metric in manifest["metrics"]])

    @functools.cached_property
    def schema(self) -> pa.Schema:
        """The schema that readers see. A column that cannot be null is quicker to write."""
        swept = [(key, kind.replace("json", "string")) for key, kind in self.swept.items()]
        counters = [pa.field(name, "int64", nullable=False) for name in ("replication", "round")]
        metrics = [(name, "double") for name in self.metrics]
        variant = pa.field("variant", "string", nullable=False)
        return pa.schema([variant, *swept, *counters, *metrics])

    def encode(self, labels: Mapping[str, Any], played: Played) -> bytes:
        """A shard of one cell. Metrics that it lacks are null, and so is a NaN."""
        encodings = dict.fromkeys(self.metrics, "BYTE_STREAM_SPLIT")  # halves size and time
        if len(played.rounds) == 1:  # no number repeats, so compression would find nothing
            encodings["replication"] = "DELTA_BINARY_PACKED"
        tables = (self._table(labels, piece.records) for piece in played.pieces(_GROUP_ROWS))
        first, sink = next(tables), io.BytesIO()
        with pq.ParquetWriter(
            sink,
            first.schema,
            compression="lz4",
            use_dictionary=list(labels),
            column_encoding=encodings,
            write_batch_size=2**16,
            write_statistics=False,
            store_schema=False,
        ) as writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)
        return sink.getvalue()

    def _table(self, labels: Mapping[str, Any], records: Mapping[str, Array]) -> pa.Table:
        rows, columns, fields = len(records["round"]), [], []
        for field in self.schema:
            if field.name in records:
                values = records[field.name]  # its least is far quicker than Arrow's search for NaN
                gaps = field.nullable and bool(np.isnan(values.min()))
                column = pa.array(values, field.type, from_pandas=gaps)
            elif labels.get(field.name) is None:
                column = pa.nulls(rows, field.type)
            else:  # a dictionary of one value is the quickest constant to write
                label, zeros = pa.array([labels[field.name]], field.type), np.zeros(rows, np.int8)
                column = pa.DictionaryArray.from_arrays(zeros, label, safe=False)
            columns.append(column)
            fields.append(field.with_type(column.type))
        return pa.Table.from_arrays(columns, schema=pa.schema(fields))

    def conform(self, labels: Mapping[str, Any], replications: range, data: bytes) -> bytes:
        """A shard written for other columns or labels, in these. One that fits stays as it is."""
        file = pq.ParquetFile(pa.BufferReader(data))
        first = file.iter_batches(1, columns=list(labels), use_threads=False)
        if file.schema_arrow.equals(self.schema) and next(first).to_pylist() == [labels]:
            return data
        return self.encode(labels, decode(data, replications, self.metrics))
