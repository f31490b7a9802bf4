"""Optimizers, schedules, savers and the sessions that drive training."""
