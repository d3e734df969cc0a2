"""Compare training runs: rank them, say which settings mattered, and present the result.

`metrics` has the scores and significance tests, `leaderboard` ranks the runs, and `differences` and `effects`
trace the scores to the settings. `winner` and `summary` put all that into words and tables, which `report`
renders as HTML and `page` publishes in MLflow.
"""
