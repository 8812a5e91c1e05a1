"""The third set of added kernels, for `compare.py --cases`."""
