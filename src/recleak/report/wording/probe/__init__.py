"""The words for the probe audit: what leaderboard scores give away."""
