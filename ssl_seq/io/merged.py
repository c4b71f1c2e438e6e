"""Refuses a long table in which one id stands for several recordings, or for several channels."""

import numpy as np
import pandas as pd

from ssl_seq.io.columns import Roles
from ssl_seq.io.grouping import Groups, first_change
from ssl_seq.io.table import cell_error, factorize_cells


def ways_to_split(cells: pd.Series, roles: Roles) -> str:
    """The remedies for a column that shows a sequence to be several things."""
    both = ",".join(column.name for column in (cells, *roles.sequence))
    melted = f"--channel_column {cells.name} if it names each row's channel"
    if not roles.sequence:
        return f"pass {melted}"
    return f"pass --sequence_column {both} if it tells recordings apart, or {melted}"


def refuse_returning_ids(roles: Roles, sequences: Groups) -> None:
    """Refuses an id that comes back after other rows, while a steady column has changed with it."""
    owners, ids = sequences
    runs = np.cumsum(np.diff(owners, prepend=owners[0]) != 0)
    if not len(ids) < runs[-1] + 1 <= len(owners) / 2:  # None comes back, or rows are interleaved.
        return
    for cells in *roles.others, roles.label:
        is_steady = cells is not None and first_change(cells, runs) is None
        if is_steady and (row := first_change(cells, owners)) is not None:
            cause = f"has changed, and the id {ids[owners[row]]} comes back with it"
            raise cell_error(cells, row, f"{cause}; {ways_to_split(cells, roles)}")


def refuse_stacked(roles: Roles, times: np.ndarray, owners: np.ndarray) -> None:
    """Refuses a first sequence that has each time once for every value of some other column."""
    rows = np.flatnonzero(owners == 0)
    moments, distinct = pd.factorize(times[rows])
    if not 2 <= len(distinct) <= 0.8 * len(rows):
        return
    for cells in roles.others:
        codes, values = factorize_cells(cells.iloc[rows])
        has_few_values = len(values) * max(len(distinct), 4) <= 2 * len(rows)
        if has_few_values and pd.Index(moments * len(values) + codes).is_unique:
            cause = f"rows of one sequence and time differ in column {cells.name!r}"
            raise ValueError(f"{cause}; {ways_to_split(cells, roles)}")
