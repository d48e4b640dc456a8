"""`compare`: verdicts on time and accuracy between two runs, and the exit status they earn."""
