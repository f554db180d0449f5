"""The queue of background jobs, the visitors who own them, their limits and the cache."""
