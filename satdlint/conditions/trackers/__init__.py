"""Resolves ticket conditions by querying GitHub, GitLab and Jira, under `--check-tickets`."""
