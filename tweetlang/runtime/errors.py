"""The one exception that commands show as a line of text instead of a traceback."""


class TweetlangError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""
