# `verbose` shows a passing hook's warnings. `always_run` lets it see a change that only deletes
# files, or a pushed branch that is not checked out.
- id: satdlint
  name: satdlint
  description: Warns about the technical debt that a commit adds, and passes.
  entry: satdlint hook
  language: python
  language_version: python3.15
  files: \.(java|kts?|groovy|gradle|[jJ]enkinsfile|scala|sc|sbt|mill|[cm]?[jt]s|[jt]sx|pyi?|(ba|k|z)?sh|bats|sql|SQL|ya?ml|toml)$|(^|/)(Jenkinsfile([-_.][^/]*)?|pom\.xml)$
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  require_serial: true
  always_run: true
  verbose: true

- id: satdlint-strict
  name: satdlint (strict)
  description: Fails when a commit adds debt that names no ticket.
  entry: satdlint hook --fail-on untracked
  language: python
  language_version: python3.15
  files: \.(java|kts?|groovy|gradle|[jJ]enkinsfile|scala|sc|sbt|mill|[cm]?[jt]s|[jt]sx|pyi?|(ba|k|z)?sh|bats|sql|SQL|ya?ml|toml)$|(^|/)(Jenkinsfile([-_.][^/]*)?|pom\.xml)$
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  require_serial: true
  always_run: true
  verbose: true
