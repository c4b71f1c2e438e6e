"""Reads a Parquet file into a table."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ssl_seq.io.files import read_bytes
from ssl_seq.io.limits import check_table_size, check_unpacked_size
from ssl_seq.io.table import Table, arrow_stream, set_labels

_PLAIN_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def read_parquet(path: Path) -> Table:
    """The file's columns. Its stated sizes are checked before anything is unpacked."""
    try:
        file = pyarrow.parquet.ParquetFile(arrow_stream(read_bytes(path)))
        metadata = file.metadata
        check_table_size(metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_unpacked_size(sum(group.total_byte_size for group in groups))
        table = file.read()
    except pa.ArrowMemoryError:
        raise
    except pa.ArrowException as error:
        raise ValueError(f"it is damaged or not a Parquet file ({error})") from None
    frame = pd.DataFrame(dict(enumerate(map(_plain, table.columns))), copy=False)
    set_labels(frame, table.column_names)
    return Table(frame)


def _plain(column: pa.ChunkedArray) -> pd.arrays.ArrowExtensionArray:
    """Without the types that pandas handles poorly: decimals, views and extensions."""
    kind = getattr(column.type, "storage_type", column.type)
    if pa.types.is_decimal(kind) and kind.scale:  # Whole ones may be ids too long for a float.
        kind = pa.float64()
    kind = _PLAIN_TYPES.get(kind, kind)
    return pd.arrays.ArrowExtensionArray(column if kind == column.type else column.cast(kind))
