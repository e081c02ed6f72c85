"""The report: an inventory of debt, its exports and its page."""
