"""The fourth set of added kernels, for `compare.py --cases`."""
