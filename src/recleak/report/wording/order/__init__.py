"""The words for the order audit: what the published files give away."""
