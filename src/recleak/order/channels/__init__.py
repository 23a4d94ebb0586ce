"""One module a channel: what an attacker can work out from it, given only the release."""
