"""Data sets in `.npz` archives: a user's, and the embedded ones."""

from pathlib import Path

from ssl_seq.datasets.dataset import Dataset, States, fixed_test_mask, split
from ssl_seq.io.checks import checked
from ssl_seq.io.files import naming
from ssl_seq.io.npz import Arrays, corpus_from_arrays, read_arrays
from ssl_seq.io.options import ReadOptions

_FOLDER = "third_party_data"


def load_archive(path: Path, options: ReadOptions | None = None) -> Dataset:
    """The archive's sequences, split by its `is_test` or else by a fixed draw; `states` gives one count per class."""
    with naming(path):
        arrays = read_arrays(path)
        corpus = checked(corpus_from_arrays(arrays, options))
        if all(label is None for label in corpus.labels):
            raise ValueError("it has no labels; expected an array 'y'")
        is_test = arrays["is_test"].astype(bool) if "is_test" in arrays else fixed_test_mask(corpus.labels)
        if is_test.shape != (len(corpus),):
            raise ValueError(f"'is_test' has shape {is_test.shape}, but there are {len(corpus)} sequences")
        return split(Path(path.name.removesuffix(".gz")).stem, corpus, is_test, _states(arrays))


def load_embedded(name: str) -> Dataset:
    """An archive that ships with the package."""
    return load_archive(embedded_path(f"{name}.npz"))


def embedded_path(name: str) -> Path:
    """A file that ships with the package. Installed, its folder is inside the package; in a clone it is beside it."""
    package = Path(__file__).parents[1]
    return (package if (package / _FOLDER).is_dir() else package.parent) / _FOLDER / name


def _states(arrays: Arrays) -> States:
    if "states" not in arrays:
        return None
    states = arrays["states"]
    if "classes" not in arrays or states.shape != arrays["classes"].shape or states.dtype.kind not in "iu":
        raise ValueError("'states' must hold one integer for each of the 'classes'")
    return dict(zip(arrays["classes"].astype(str).tolist(), states.tolist(), strict=True))
