# Fails on new debt without a ticket, and uploads SARIF. YOUR-ORG is a placeholder.
name: satdlint gate
on:
  pull_request:
  push:
    branches: [main] # gives code scanning the alerts that a pull request is compared with
  merge_group: # a required check must also run in a merge queue
permissions:
  contents: read
  security-events: write # for the upload
  actions: read # for the upload, in a private repository
jobs:
  debt:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # Fault warnings need the history.
      - uses: YOUR-ORG/satdlint@main
        with:
          fail-on: untracked
          sarif: satdlint.sarif
      - if: ${{ !cancelled() && hashFiles('satdlint.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: satdlint.sarif
