"""Failures that are told to the user in a line or two, each with its exit status."""


class NonwordError(Exception):
    """A failure whose message names its cause."""

    exit_status = 1


class UsageError(NonwordError):
    """The command, a setting or an input is wrong."""

    exit_status = 2
