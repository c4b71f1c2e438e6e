"""Files of sentences, as the input of a sweep."""

import numpy as np

from ssl_seq.core.labels import Marks
from ssl_seq.io.conll import TaggedFile
from ssl_seq.tagging.sweep import TaggedTexts
from ssl_seq.tagging.tags import as_tags
from ssl_seq.tagging.text import as_text


def tagged_texts(
    train: TaggedFile,
    test: TaggedFile,
    template: str | None = None,
    pool_size: int | None = None,
    marks: Marks | None = None,
) -> TaggedTexts:
    """With a pool of at most `pool_size` of the training sentences, always the same ones."""
    rows = np.sort(np.random.RandomState(0).permutation(len(train.sentences))[:pool_size])
    pool, test_text = as_text(train.sentences[row] for row in rows), as_text(test.sentences)
    tags = as_tags([train.tags[row] for row in rows], pool, marks)
    tags.refuse_doubtful(marks or Marks())
    return TaggedTexts(pool, tags, test_text, as_tags(test.tags, test_text, marks), template)
