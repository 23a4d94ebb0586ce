"""Write a safer competition, and score submissions to it."""
