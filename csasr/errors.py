"""The one exception for errors that a user can cause and mend."""


class CsasrError(Exception):
    """Bad input or a broken install.

    The message names the file, the line or utterance, the cause and the remedy. The command line
    prints it without a traceback.
    """


class InterruptionError(CsasrError):
    """A fault of the machines and not of the input, so the work done so far is still good."""

    def __str__(self) -> str:
        return f"{super().__str__()} Then run the same command: what was finished is kept."
