"""The `tweetlang` command, one file for each of its subcommands."""
