"""Running agents on tasks with simulated customers, and scoring the runs."""
