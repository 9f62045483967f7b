#!/usr/bin/env bash
# Lints and type-checks the ladders' script and their specialists. It needs python3 with venv, g++ and cppcheck.
set -euo pipefail
cd "$(dirname "$0")"
tools=../../../target/python

[ -x "$tools/bin/mypy" ] || { python3 -m venv "$tools" && "$tools/bin/pip" install --quiet 'ruff==0.17.*' 'mypy==2.5.*'; }
"$tools/bin/ruff" check --no-cache climb.py
"$tools/bin/mypy" --strict --cache-dir "$tools/cache" climb.py
# Each specialist is a program of its own, so two may use one name.
cppcheck --quiet --error-exitcode=1 --enable=warning --suppress=ctuOneDefinitionRuleViolation --std=c++17 -I . .
g++ -fsyntax-only -std=c++17 -I . ./*/solve.cpp
