"""What every part needs and no language has a say in: errors, progress, files, the cache and compiling."""
