"""Transcodes a whole dataset, on one machine or a Ray cluster.

>>> summary = warpenc.batch.run("clips.csv", "s3://bucket/small", scale=(-2, 480), crf=20)

`run` does what the program warpenc-batch does, and `transcode_dataset` is the same as a stage of Ray Data.
"""

from warpenc.batch._rows import Result
from warpenc.batch._run import run
from warpenc.batch._stage import transcode_dataset
from warpenc.batch._tally import Summary

__all__ = ["Result", "Summary", "run", "transcode_dataset"]
