"""The errors that bad input raises."""


class Error(Exception):
    """Something that the caller can put right. The message says what was found and what to do."""


class InputError(Error, ValueError):
    """An image, state, prompt or setting that cannot be used as it is."""


class CheckpointError(Error):
    """A checkpoint that cannot be loaded, or saved, completely."""
