"""From what the user named to streams of bytes: files, archives, compression and lines."""
