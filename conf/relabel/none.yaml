rounds: 0
