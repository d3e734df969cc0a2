"""General utilities that know nothing of languages: errors, progress, files, caching and Numba helpers."""
