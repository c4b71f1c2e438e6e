import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from experiments import archive


def test_the_archives_layout_is_read_and_errors_are_counted(tmp_path):
    for folder, first in (tmp_path / "Waves", "0.5"), (tmp_path / "Adjusted" / "Waves", "9.5"):
        folder.mkdir(parents=True)
        (folder / "Waves_TRAIN.tsv").write_text(f"-1\t{first}\t1.5\t2.5\n1\t2.5\t1.5\t0.5\n" * 3)
        (folder / "Waves_TEST.tsv").write_text("-1\t0.5\t1.5\t2.5\n" * 3 + "1\t2.5\t1.5\t0.5\n")
    ((name, load),) = archive.find_sets(tmp_path).items()
    data = load()
    assert (name, data.train.frames[0, 0]) == ("Waves", 0.5)
    tools = [lambda _, c=c: DummyClassifier(strategy="constant", constant=c) for c in (0, 1)]
    assert archive.errors_on(data, tools, labels=5, runs=2, seed=0) == [25, 75]
    with pytest.raises(ValueError, match="holds no"):
        archive.find_sets(tmp_path / "absent")


def test_the_plot_puts_the_peer_across_and_auto_up():
    (axes,) = archive.scatter(["a", "b"], np.array([1.0, 9.0]), np.array([4.0, 20.0]), "").axes
    np.testing.assert_array_equal(axes.collections[-1].get_offsets(), [[4, 1], [20, 9]])
    assert "auto wins 2" in [text.get_text() for text in axes.texts]
