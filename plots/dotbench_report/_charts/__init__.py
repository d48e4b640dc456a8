"""Plots. A plot function turns results into `Chart` data; only `drawing` knows matplotlib."""
