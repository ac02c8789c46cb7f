"""For loops that arrays cannot express. They compile on first use, and are then kept on disk."""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")
