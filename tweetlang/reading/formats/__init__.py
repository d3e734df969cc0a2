"""From a stream of bytes to records: JSON, tables and plain text."""
