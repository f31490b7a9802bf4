"""Turns a traced segment whose ops ask for several devices into one program over a mesh of them."""
