"""From the sites that were studied to a whole country."""
