"""Hints from files, painted ones and models included."""
