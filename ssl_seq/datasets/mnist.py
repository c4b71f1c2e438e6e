"""5,000 handwritten digits as sequences: the embedded stand-in for the IAM letters."""

from ssl_seq.datasets.archives import embedded_path
from ssl_seq.datasets.dataset import Dataset, fixed_test_mask, split
from ssl_seq.features.handwriting import CHANNELS, inked_span, marti_bunke
from ssl_seq.io.corpus import make_corpus
from ssl_seq.io.npz import read_arrays

HANDWRITING_STATES = 8  # Soullard et al. 2013, Section 6.1.3.


def load_mnist() -> Dataset:
    """Marti-Bunke frames of each digit's inked columns; 400 training and 100 test digits per class."""
    arrays = read_arrays(embedded_path("mnist.npz"))
    ink = arrays["images"] / 255
    kept = inked_span(ink)
    corpus = make_corpus(marti_bunke(ink)[kept], kept.sum(-1), arrays["y"].tolist(), channels=CHANNELS)
    return split("mnist", corpus, fixed_test_mask(corpus.labels), HANDWRITING_STATES)
