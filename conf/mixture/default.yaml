enabled: true
iterations: 4
samples: 150000
