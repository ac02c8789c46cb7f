"""What lessons need beside the methods: their simulated town, and exercises that check themselves.

These modules call methods through `hp`, which imports each when it is first used, so that checking
one exercise does not load every lesson's methods.
"""
