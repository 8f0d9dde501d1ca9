"""The only errors that bad files or a missing GPU raise."""


class TraceError(Exception):
    """A trace cannot be read, written or used as asked. The message names the place and the cause."""


class CollectorError(RuntimeError):
    """A capture cannot start or finish. The message names the cause and the way out."""
