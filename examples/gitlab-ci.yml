# Shows a merge request's new debt, and fails on debt without a ticket.
# The repository's URL is a placeholder.
satdlint:
  image: python:3.15
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # The widget shows nothing without a report from the target branch. There the job compares
    # HEAD with itself, so that the widget lists exactly what a merge request adds.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: 0
  before_script:
    - pip install git+https://github.com/YOUR-ORG/satdlint
  script:
    # A merged-results pipeline has merged the target's tip, which is newer than the diff's base.
    - >-
      satdlint check
      --since "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD}}"
      --fail-on untracked --format gitlab --output code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
