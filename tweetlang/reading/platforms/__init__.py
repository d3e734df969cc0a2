"""The rules that find the posts in a decoded record, whatever file format it came from.

`extractor` is the entry point. It unwraps pages and events, reads each post as `platforms.toml` describes,
and asks `privacy` whether the post is public.
"""
