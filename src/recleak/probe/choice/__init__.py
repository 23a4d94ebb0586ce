"""What `harden` chooses for a contest: how to draw the public rows, and the mechanism."""
