# The longer set in the author's scripts.
rule: none
chars: нтилのلน
made_for: en
