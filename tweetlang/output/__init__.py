"""Write tables to files, and render reports for the terminal, as Markdown and as HTML.

A report is a list of the headings, paragraphs, tables and figures that `blocks` defines. `terminal`,
`markdown` and `html` each render such a list. `phrases` formats numbers, and `tables` writes data frames.
"""
