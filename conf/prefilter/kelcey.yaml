# The 2011 post's four characters.
rule: none
chars: иのلน
made_for: en
