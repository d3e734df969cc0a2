"""How many posts are in each language, how wrong their labels are, and whether a model still fits them.

parts of a dump -> tally (with mix) -> findings (with judged, intervals, drift, quality)
                -> sections -> terminal or page
"""
