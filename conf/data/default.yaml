# Without a path, the synthetic demo corpus.
path: null
reviews: reviews.jsonl
