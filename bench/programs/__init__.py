"""Prebuilt programs: how to get them, run them and judge their results."""
