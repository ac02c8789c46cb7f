"""Capture-recapture: a size from how lists overlap."""
