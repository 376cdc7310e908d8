"""Whyrank: search your own documents and see why each result ranks where it does."""
