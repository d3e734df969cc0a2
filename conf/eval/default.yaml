gold: null
