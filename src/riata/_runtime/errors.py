"""The error that the command reports as bad usage."""


class OptionError(ValueError):
    """An option is out of range, or contradicts another."""
