"""The one reader of users' tables: text files, workbooks, Parquet files and DataFrames."""

from abm.core.tables.source import Column, TableSource
from abm.core.tables.table import Table

__all__ = ["Column", "Table", "TableSource"]
