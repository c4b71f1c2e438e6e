import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_seq.predictor.blocks import even_blocks


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=200), st.integers(1, 5000))
def test_blocks_hold_every_sequence_once_and_keep_to_their_size(lengths, frames):
    blocks, rows = even_blocks(np.array(lengths), frames), list(range(len(lengths)))
    assert [row for block in blocks for row in rows[block]] == rows
    assert all(lengths[block] and sum(lengths[block][:-1]) <= frames for block in blocks)
