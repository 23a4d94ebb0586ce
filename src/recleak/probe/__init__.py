"""What a participant can gain from leaderboard scores alone."""
