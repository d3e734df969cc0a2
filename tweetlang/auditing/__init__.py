"""How many posts are in each language, how wrong their labels are, and whether a model still fits them.

parts of a dump -> tally (with grouping, mix) -> crosstab (with judged, intervals) -> shares, field
                -> findings (with drift, quality) -> sections -> terminal or page
"""
