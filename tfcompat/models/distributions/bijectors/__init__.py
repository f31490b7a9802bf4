"""Invertible maps that know how they change volumes."""
