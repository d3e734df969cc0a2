"""Learn a language classifier from the often wrong language field of posts."""
