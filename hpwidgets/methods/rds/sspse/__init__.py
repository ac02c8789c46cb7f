"""Population size from the order in which a survey meets well-connected people."""
