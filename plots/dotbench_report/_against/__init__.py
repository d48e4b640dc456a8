"""Times two builds in turns for `run_bench.sh --against`. It is not a command for users."""
