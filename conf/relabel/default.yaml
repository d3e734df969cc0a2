top_k: 100
rounds: 3
judge: null  # the model on real posts, and the planted language on the demo
trust: auto  # test the judge first; `always` takes its answers as facts
ranking: in_sample
