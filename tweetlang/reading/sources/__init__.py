"""Turn what the user named into streams of bytes: find files, unpack archives, and split lines."""
