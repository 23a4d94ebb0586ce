"""Attacks on a masked release. Each says what its attacker knows."""
