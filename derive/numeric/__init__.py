"""The numeric judge."""
