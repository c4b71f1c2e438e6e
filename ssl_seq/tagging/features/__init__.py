"""From sentences of strings to the arrays that a tagger scores."""
