# Annotates the debt that a pull request or push adds. YOUR-ORG is a placeholder.
name: satdlint
on:
  pull_request:
  push:
    branches: [main]
  merge_group:
permissions:
  contents: read
jobs:
  debt:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # Fault warnings need the history.
      - uses: YOUR-ORG/satdlint@main
