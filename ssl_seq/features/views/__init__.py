"""The built-in views, one file each."""

from ssl_seq.features.view import View
from ssl_seq.features.views.energy import ENERGY
from ssl_seq.features.views.filters import FILTERS
from ssl_seq.features.views.intervals import INTERVALS
from ssl_seq.features.views.patterns import PATTERNS
from ssl_seq.features.views.shape import SHAPE

_STREAMS = (SHAPE, PATTERNS, ENERGY)
VIEWS = (*_STREAMS, FILTERS, INTERVALS)
Features = str | tuple[str | View, ...]
FEATURES_DOC = f"Views: any of {', '.join(x.name for x in VIEWS)}; `streams` for the first three; `all`; or `none`."
_NAMED = {"none": (), **{view.name: (view,) for view in VIEWS}, "streams": _STREAMS, "all": VIEWS}


def as_views(features: Features | View | list) -> tuple[View, ...]:
    """From a view, a name, or a list of those."""
    views: list[View] = []
    for item in features if isinstance(features, tuple | list) else [features]:
        if not isinstance(item, View) and not (isinstance(item, str) and item in _NAMED):
            raise ValueError(f"Unknown features {item!r}. Choose from: {', '.join(_NAMED)}; or pass a View.")
        views += [item] if isinstance(item, View) else _NAMED[item]
    names = [*_NAMED, *(view.name for view in views if view not in VIEWS)]
    if len(set(names)) < len(names) or len(set(views)) < len(views):
        raise ValueError(f"A view is listed twice, or has another's name: {', '.join(x.name for x in views)}.")
    return tuple(views)
