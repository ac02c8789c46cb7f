"""Network scale-up: a size from how many people the general population knows."""
