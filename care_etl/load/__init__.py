"""The runner: plans a load, takes its shards through the stages, and commits it."""
