"""Trains the `blocks` extractor's model, and measures the extractor."""

import os

# As in the server's workers. Idle threads spin, which would count as the extractor's CPU time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
