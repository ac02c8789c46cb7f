"""The app for a whole study."""
