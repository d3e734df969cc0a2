enabled: true
iterations: 3
samples: 150000
fragments: 180000
target_weight: 2
