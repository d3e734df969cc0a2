"""The rules that find the posts in a record, whatever format it came in."""
