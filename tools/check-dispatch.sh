#!/usr/bin/env bash
# Checks that no AVX instruction can be reached on the baseline path: in a built
# library, only functions private to src/dense_avx2.cpp may hold one.
# Usage: tools/check-dispatch.sh [folder of the .o files]
set -euo pipefail
cd "${1:-src}"

# The functions of an object file that have a VEX-encoded instruction.
with_avx() {
  objdump -d --no-show-raw-insn "$1" | awk '
    /^[0-9a-f]+ <.*>:$/ { name = substr($2, 2, length($2) - 3) }
    $2 ~ /^v[a-z0-9]+$/ { print name }' | sort -u
}

fail() {
  echo "$1" >&2
  exit 1
}

for object in *.o; do
  if [ "$object" != dense_avx2.o ] && [ -n "$(with_avx "$object")" ]; then
    fail "$object has AVX instructions"
  fi
done

avx=$(with_avx dense_avx2.o)
[ -n "$avx" ] || fail "dense_avx2.o has no AVX instructions"

# The linker may pick a visible symbol for other files' use, unless its name is
# in the renamed namespace. Start-up code runs on every processor.
visible=$(nm --defined-only --extern-only dense_avx2.o | awk '{ print $3 }' | sort -u)
leaks=$(
  comm -12 <(echo "$avx") <(echo "$visible") | grep -v EigenAvx2 || true
  grep -E 'GLOBAL__sub_I|global_var_init|static_initialization' <<<"$avx" || true
)
[ -z "$leaks" ] || fail "AVX code is reachable through: $leaks"
echo "AVX code is confined to $(wc -l <<<"$avx") functions of dense_avx2.o"
