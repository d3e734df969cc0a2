# The 2011 post's loop: nine rounds, so ten evaluations.
top_k: 100
rounds: 9
judge: model
ranking: in_sample
