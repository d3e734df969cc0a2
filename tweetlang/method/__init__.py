"""The method, which `pipeline` states: from given labels to corrected ones."""
