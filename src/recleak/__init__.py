"""Find out what a recommender data release would give away, then write a safer one."""
