"""Simulated customers. Each sees the agent's words and nothing else."""
