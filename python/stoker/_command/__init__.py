"""What `python -m stoker` runs."""
