"""The rules that find the posts in a decoded record, whatever file format it came from.

`extractor` is the entry point. It unwraps pages and events, reads each post as `platforms.toml` describes,
and asks `privacy` whether the post is public.

The package's terms:

- A *record* is one decoded JSON value or table row. A *wrapper* is a record that holds others, such as a page
  of API results. A *notice* is a record that is an event, such as a like, and not a post.
- A *path* is a dotted field name, such as `user.lang`. The *usual names* are the paths that are tried when a
  platform has none of its own, or when the record is from no known platform.
- A platform's *marks* are the condition on fields by which its records are recognised.
- A *part*, or *role*, is one of the values that are read of a post, such as its text, id or author.
- A *withdrawal* is a statement in the input that a post or an account is no longer public, or is so again.
"""
