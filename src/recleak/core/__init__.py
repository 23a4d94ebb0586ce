"""What every other layer shares: findings, statistics, seeds, workers and errors."""
