"""Detect the format of a stream of bytes, and cut it into records. `detect` is the entry point."""
