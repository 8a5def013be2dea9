# shellcheck shell=bash
# For the ./dev commands whose figures ./dev results publishes. Source it after lib.sh.
: "${build:?}" "${script:?}"
command_line="./dev ${script##*/}${*:+ $*}"
software=''

machine() {
  LC_ALL=C lscpu | awk -F ': +' -v threads="$(nproc)" '
    { sub(/^ +/, "") }
    /^Model name:/ && !name { name = $2 }
    /^CPU family:/ { family = " (family " $2 ")" }
    /^Hypervisor vendor:/ { kind = "virtual " }
    END { print kind name family ", " threads " hardware threads" }'
}

# keep COMMAND...: runs it, and saves its output in the build folder below two lines that say
# how and where it ran. The caller may name its compiler in $software. A run that fails leaves the
# earlier output in place.
keep() {
  local file=$build/${script##*/}.txt
  printf '%s\n' "$command_line" "$(machine)${software:+, with $software}" >"$file.part"
  PYTHONUNBUFFERED=1 "$@" | tee -a "$file.part"
  mv "$file.part" "$file"
}
