"""Tables and pages, as files, the terminal and the browser show them."""
