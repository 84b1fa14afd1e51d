name: Set up
description: Python, micromamba, and on Linux the programs that the tests start.
inputs:
  python:
    description: The version of Python.
    default: "3.13"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python }}
    - uses: mamba-org/setup-micromamba@v2
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        grep -v '^#' .ci/debian-packages.txt | xargs sudo apt-get install -qq --no-install-recommends
        # Ubuntu's AppArmor policy denies the user namespaces of the command sandbox.
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
