"""Other people's kernels, downloaded and run unchanged; see docs/corpora.md."""
