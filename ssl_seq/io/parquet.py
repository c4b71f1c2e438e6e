"""Reads a Parquet file into a table."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from ssl_seq.io.files import read_bytes
from ssl_seq.io.limits import check_table_size, check_unpacked_size
from ssl_seq.io.table import Table, arrow_stream, from_arrow


def read_parquet(path: Path) -> Table:
    """The file's columns. Its stated sizes are checked before anything is unpacked."""
    try:
        file = pyarrow.parquet.ParquetFile(arrow_stream(read_bytes(path)))
        metadata = file.metadata
        check_table_size(metadata.num_rows, metadata.num_columns)
        check_unpacked_size(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
        table = file.read()
    except pa.ArrowMemoryError:
        raise
    except pa.ArrowException as error:
        raise ValueError(f"it is damaged or not a Parquet file ({error})") from None
    return from_arrow(table)
