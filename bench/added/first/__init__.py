"""The first set of added kernels, for `compare.py --cases`."""
