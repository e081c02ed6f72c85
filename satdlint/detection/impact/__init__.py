"""The model that judges each debt: its impact, its type, and whether code is meant to stay."""
