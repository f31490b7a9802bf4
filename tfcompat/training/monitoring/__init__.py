"""Monitored sessions, their hooks, and the Supervisor."""
