"""The one exception for errors that a user can cause and mend."""


class CsasrError(Exception):
    """Bad input or a broken install.

    The message names the file, the line or utterance, the cause and the remedy. The command line
    prints it without a traceback.
    """
