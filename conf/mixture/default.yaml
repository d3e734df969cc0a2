enabled: true
iterations: 3
samples: 150000
fragments: 180000
