"""Ways to learn hidden labels from leaderboard scores."""
