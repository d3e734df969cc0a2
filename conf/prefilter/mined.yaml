# Letters that are rare under the target's label in these very posts.
rule: mined
mined: 10
