"""The largest inputs that are accepted. They stop a wrong file early, before it fills the memory."""

MAX_FRAMES = 50_000_000
MAX_CHANNELS = 2_000
MAX_COLUMNS = 10_000  # Of a table, which in a wide one are its frames.
MAX_VALUES = 500_000_000
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_CLASSES = 1_000
MAX_PARAMETERS = 50_000_000
MAX_IMAGE_PIXELS = 25_000_000

_OTHER_COLUMNS = 4  # A table may have an index, ids, labels and times besides its channels.


def check_size(frames: int, channels: int) -> None:
    """Refuses a table of frames that is past a limit."""
    if channels > MAX_CHANNELS:
        raise ValueError(
            f"{channels:,} channels is over the limit of {MAX_CHANNELS:,}; a frame is a row and a channel a column, "
            "unless time_axis is 2"
        )
    if frames > MAX_FRAMES:
        raise ValueError(f"{frames:,} frames is over the limit of {MAX_FRAMES:,}")
    if frames * channels > MAX_VALUES:
        raise ValueError(f"{frames:,} frames of {channels:,} channels is over the limit of {MAX_VALUES:,} values")


def check_table_size(rows: int, columns: int) -> None:
    """Refuses a table that is past a limit, whichever of its columns prove to be channels."""
    if columns > MAX_COLUMNS + _OTHER_COLUMNS:
        raise ValueError(f"{columns:,} columns is over the limit of {MAX_COLUMNS:,}; save long series as .ts or .npz")
    check_size(rows, min(columns - _OTHER_COLUMNS, MAX_CHANNELS))


def check_model_size(classes: int, parameters: int = 0) -> None:
    """Refuses a classifier that is past a limit."""
    if classes > MAX_CLASSES:
        raise ValueError(f"{classes:,} classes is over the limit of {MAX_CLASSES:,}; are these the right labels?")
    if parameters > MAX_PARAMETERS:
        raise ValueError(
            f"a model of {parameters:,} parameters is over the limit of {MAX_PARAMETERS:,}; "
            "use fewer states, diagonal covariances, or the method auto"
        )


def check_unpacked_size(size: int) -> None:
    """Refuses a file of `size` bytes, once unpacked, that is past the limit."""
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"its unpacked size is over the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB")
