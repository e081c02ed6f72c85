name: satdlint
description: Annotates the technical debt that a pull request or push adds to a JVM project.
branding:
  icon: message-square
  color: yellow

inputs:
  fail-on:
    description: Fail on `debt`, `high-impact`, `untracked`, `overdue` or a rule's name; separate several by commas.
  ignore:
    description: Rules to report nothing of, separated by commas.
  exclude:
    description: Paths to leave out, as in .gitignore, one pattern a line.
  languages:
    description: Any of `java`, `kotlin`, `groovy`, `scala`, `maven`, `javascript`, `typescript`, `python`, `shell`, `sql`, `yaml` and `toml`, separated by commas. By default all.
  release:
    description: The project's version. Debt that waits for it, or for an earlier one, is overdue.
  min-confidence:
    description: Hide untagged debt below this confidence, from 0 to 1.
  baseline:
    description: A baseline file whose findings are accepted.
  models:
    description: A folder with your own models.
  deep:
    description: Whether to ask the encoder about doubtful comments, `true` or `false`. By default the project's setting decides.
  check-tickets:
    description: Whether to ask GitHub, GitLab and Jira if each ticket is fixed, `true` or `false`.
    default: "false"
  github-token:
    description: The token for `check-tickets`, unless the environment has GITHUB_TOKEN.
    default: ${{ github.token }}
  base:
    description: A branch, tag or commit to compare with, or `none` for the whole tree. By default the event decides.
  sarif:
    description: Also write SARIF to this file. It holds a pull request's new findings, or all of a branch's.
  working-directory:
    description: The folder of the checkout.
    default: .

outputs:
  findings:
    description: The number of findings.
    value: ${{ steps.check.outputs.findings }}
  added:
    description: The number of debts added, or found in a whole-tree run.
    value: ${{ steps.check.outputs.added }}
  paid-off:
    description: The number of debts paid off.
    value: ${{ steps.check.outputs.paid-off }}
  fault-prone:
    description: The number of fault-prone warnings.
    value: ${{ steps.check.outputs.fault-prone }}
  failing:
    description: The number of findings that fired a gate.
    value: ${{ steps.check.outputs.failing }}

runs:
  using: composite
  steps:
    - name: Set up Python
      id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false # The job's later steps keep their own Python.
    # Python runs isolated (-I), so that no module of the pull request can stand in for its own.
    - name: Compute the cache key
      id: find
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: '"$BASE_PYTHON" -I "$GITHUB_ACTION_PATH/hooks/action_environment.py" >> "$GITHUB_OUTPUT"'
    - name: Restore satdlint
      id: restore
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.directory }}
    - name: Install satdlint
      id: install
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
        VENV: ${{ steps.find.outputs.directory }}
        PYTHON: ${{ steps.find.outputs.python }}
      run: |
        if ! { [ -e "$VENV/complete" ] && "$PYTHON" -I -m satdlint --version; }; then
          "$BASE_PYTHON" -I -m venv --clear "$VENV"
          "$PYTHON" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
          : > "$VENV/complete"
        fi
        echo "python=$PYTHON" >> "$GITHUB_OUTPUT"
    # Saved at once: a gate may fail the job, and its later steps may run a stranger's code.
    - name: Save satdlint
      if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.directory }}
    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SATDLINT_PYTHON: ${{ steps.install.outputs.python }}
        SATDLINT_FAIL_ON: ${{ inputs.fail-on }}
        SATDLINT_IGNORE: ${{ inputs.ignore }}
        SATDLINT_EXCLUDE: ${{ inputs.exclude }}
        SATDLINT_LANGUAGES: ${{ inputs.languages }}
        SATDLINT_RELEASE: ${{ inputs.release }}
        SATDLINT_MIN_CONFIDENCE: ${{ inputs.min-confidence }}
        SATDLINT_BASELINE: ${{ inputs.baseline }}
        SATDLINT_MODELS: ${{ inputs.models }}
        SATDLINT_DEEP: ${{ inputs.deep }}
        SATDLINT_CHECK_TICKETS: ${{ inputs.check-tickets }}
        SATDLINT_GITHUB_TOKEN: ${{ inputs.github-token }}
        SATDLINT_BASE: ${{ inputs.base }}
        SATDLINT_SARIF: ${{ inputs.sarif }}
      run: '"$SATDLINT_PYTHON" -I -m satdlint action'
