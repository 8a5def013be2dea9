#!/bin/bash
# An example checks its own answer. This adds that its traffic was sealed.
set -uo pipefail
output=$(SECMPI_REPORT=stderr "$@" 2>&1)
status=$?
echo "$output"
((status == 0)) && grep -q '^secmpi: rank 0: sealed [1-9].* left 0 bytes' <<<"$output"
