"""The scripts that `satdlint install` puts in a repository, and the GitHub Action's own."""
