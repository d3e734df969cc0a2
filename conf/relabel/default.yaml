top_k: 100
rounds: 2
ranking: in_sample
