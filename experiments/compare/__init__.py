"""Comparing runs: the leaderboard, what it shows, and the pages that hold both."""
