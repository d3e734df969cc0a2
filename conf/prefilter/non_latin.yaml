# Posts written mostly in a script that is neither Latin nor the target's own.
rule: script
