import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_seq.training.folds import can_be_held_out, class_folds, deal_rows, out_of_fold

labelings = st.lists(st.integers(0, 3), min_size=12, max_size=12).map(np.array)


@given(labelings)
def test_folds_hold_each_class_evenly_and_never_its_only_label(labels):
    has_company = np.array([list(labels).count(label) > 1 for label in labels])
    np.testing.assert_array_equal(can_be_held_out(labels, np.ones(12), 4), has_company)
    dealt, folds = deal_rows(labels, np.arange(12)[::-1], 3), np.asarray(class_folds(labels, np.ones(12), 3))
    assert sorted(np.concatenate(dealt)) == np.flatnonzero(has_company).tolist()
    for parts in dealt, [np.flatnonzero(folds == fold) for fold in range(3)]:
        assert np.ptp([np.bincount(labels[rows], minlength=4) for rows in parts], axis=0).max() <= 1


def test_a_row_is_scored_without_its_own_fold():
    values, folds = jnp.array([1.0, 10, 100, 1000]), jnp.array([0, 1, 0, 2])
    others = out_of_fold(lambda fold: jnp.full(4, (values * (folds != fold)).sum()), folds, 3)
    assert others.tolist() == [1010, 1101, 1010, 111]
