"""Stands in for the report package."""
