"""The limits on the size of a record (one JSON value or table row), and the words that report a breach."""

MAX_RECORD_BYTES = 16 * 2**20
MAX_DEPTH = 500
MAX_OBJECTS = 500_000
MAX_SKIPPED_BYTES = 16 * MAX_RECORD_BYTES
"""A file is abandoned once this much has gone by without the start of another record."""
TOO_LONG = f"over the limit of {MAX_RECORD_BYTES >> 20} MiB for a record"
TOO_MANY = f"over the limit of {MAX_OBJECTS:,} objects and lists for a record"
TOO_DEEP = f"nested beyond the limit of {MAX_DEPTH} levels"
