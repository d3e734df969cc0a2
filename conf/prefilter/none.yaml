rule: none
