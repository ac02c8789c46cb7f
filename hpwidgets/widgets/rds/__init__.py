"""The survey analysis app."""
