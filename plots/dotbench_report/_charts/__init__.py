"""Plots. A plot function turns results into `Chart` data; `drawing` makes the images."""
