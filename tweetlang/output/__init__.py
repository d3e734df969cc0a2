"""Write tables to files, and render reports for the terminal, as Markdown and as HTML."""
