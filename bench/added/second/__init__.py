"""The second set of added kernels, for `compare.py --cases`."""
