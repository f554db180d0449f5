"""Param state and the job queue. No widgets."""
