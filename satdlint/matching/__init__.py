"""Matches debts between two versions, to find those added and removed."""
