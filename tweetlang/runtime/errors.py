"""The exception that commands show as one line of text, without a traceback."""


class TweetlangError(Exception):
    """An error that the user can put right. The message names the cause and, if it can, the fix."""
