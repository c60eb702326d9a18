"""The benchmark: decides what to measure, has warpenc_bench measure it, and reports."""
