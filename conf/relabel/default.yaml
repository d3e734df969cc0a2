top_k: 100
rounds: 3
judge: null  # the model on real posts, and the planted language on the demo
ranking: in_sample
