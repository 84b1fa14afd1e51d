#!/usr/bin/env bash
# Installs Leanchat as users do, outside the checkout, and runs its main jobs there.
#   check.sh wheel | git [PYTHON]    into a new environment
#   check.sh archive | deb           what build.py made; deb installs it on this system
# The tests' environment must exist: scripts/test.py makes it.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tests=(tests/installed/main_jobs.py)
case "${1:-}" in
wheel | git)
    "${2:-python3}" -m venv "$scratch/venv"
    pip=("$scratch/venv/bin/pip" --quiet --disable-pip-version-check)
    if [ "$1" = git ]; then
        "${pip[@]}" install "git+file://$PWD"
    else
        rm -rf build/lib # setuptools would pack the files of an earlier build too
        "${pip[@]}" wheel --no-deps --wheel-dir "$scratch" .
        "${pip[@]}" install --constraint packaging/constraints.txt "$scratch"/*.whl
    fi
    program=$scratch/venv/bin/leanchat
    ;;
archive)
    tar -xf dist/leanchat-*-linux-*.tar.gz -C "$scratch"
    program=$scratch/leanchat/leanchat
    tests+=(tests/installed/bundled_sqlite.py)
    ;;
deb)
    sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get install -qq --reinstall --no-install-recommends ./dist/leanchat_*.deb
    program=/usr/bin/leanchat
    tests+=(tests/installed/bundled_sqlite.py)
    ;;
*)
    sed -n '2,5s/^# //p' packaging/check.sh >&2
    exit 2
    ;;
esac
LEANCHAT_PROGRAM=$program .venv/bin/python -m pytest -q "${tests[@]}"
