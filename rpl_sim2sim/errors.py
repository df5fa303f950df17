"""Errors that the commands show as one line."""


class InputError(ValueError):
    """A file or option that cannot be used. The message names the cause; the commands exit with status 2."""


class LinkError(RuntimeError):
    """The other process is gone or silent. The commands exit with status 1."""
