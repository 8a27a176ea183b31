"""What a call may raise. Each message is the program's own."""


class Error(Exception):
    """The base of the others."""


class InputError(Error, ValueError):
    """Bad input; the message names the place and the cause."""


class SimulationError(Error, RuntimeError):
    """A run could not finish; the message says what waits for what, or which policy failed."""


class CheckFailed(Error):
    """A study is worse than its baseline, or a policy does not conform."""


class CheckInconclusive(CheckFailed):
    """A study has too few runs to tell a change from the tolerance; the message says how many it needs."""


class ModelWarning(UserWarning):
    """A doubt about a result, such as a setting that had no effect."""
