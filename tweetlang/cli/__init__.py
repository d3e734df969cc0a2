"""The `tweetlang` command.

`arguments` defines every option, and `main` calls the `run` function of the module that is named after the
subcommand. Only that module is imported, so that `--help` and the streaming commands start quickly.
"""
