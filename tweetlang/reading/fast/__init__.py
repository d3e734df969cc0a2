"""A short cut through large files of JSON lines and CSV, which has no rules of its own.

Kernels check each row and work out its pattern: the names that the rules look at, the kinds of their values,
and the few values that decide something, such as `visibility`. The rules are asked once about each pattern.
Any row that they would treat in another way than to copy some of its values is left to them.
"""

SMALLEST_BYTES = 2**20
"""Less is not worth loading the kernels for."""
