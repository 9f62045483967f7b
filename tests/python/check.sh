#!/usr/bin/env bash
# Builds the Python package, and runs its linter, its type checker and its tests. It needs python3 with venv.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/python
sources=(src/app/python/puzlang tests/python)

[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'ruff==0.17.*' 'mypy==2.5.*' 'pytest==9.*' 'maturin>=1.16,<2'
"$tools/bin/ruff" check --no-cache "${sources[@]}"
"$tools/bin/ruff" format --no-cache --check "${sources[@]}"
"$tools/bin/mypy" --strict --cache-dir "$tools/cache" src/app/python/puzlang

# In the dev profile, the dependencies are those that the other tests have built already.
export PATH=$tools/bin:$PATH
cargo clippy --locked --lib --features python -- -D warnings
pip install --quiet --force-reinstall --no-build-isolation --config-settings build-args='--profile dev' .
(cd "$tools" && python -m mypy.stubtest puzlang._native)
pytest --quiet -p no:cacheprovider tests/python
