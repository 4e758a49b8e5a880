"""The errors that an operator can act on. Any other exception is a bug."""


class PlayGraphError(Exception):
    """Work could not run. The message names the cause and, where there is one, the fix."""


class OutageError(PlayGraphError):
    """A service is away or refuses all work. No record is to blame, so none is set aside."""
