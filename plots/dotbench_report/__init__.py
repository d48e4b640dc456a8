"""Reports, plots and comparisons from dotbench's result files.

The command line (`dotbench-report`) is the public interface; the modules are not.
"""
