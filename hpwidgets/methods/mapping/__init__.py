"""Mapping and enumeration: a size from counts at the places where people gather."""
