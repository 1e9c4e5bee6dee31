#!/usr/bin/env bash
# The words that the scenes are written in.

bold='' faint='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
  bold=$'\e[1m' faint=$'\e[2m' plain=$'\e[0m'
fi

scene() { printf '\n\n%s== %s%s\n' "$bold" "$1" "$plain"; }
say() { printf '\n%s# %s%s\n' "$faint" "$*" "$plain"; }
prompt() { printf '%s$ %s%s\n' "$bold" "$1" "$plain"; }

minutes_ago() {
  date -u -d "$1 minutes ago" +%FT%TZ 2>/dev/null || date -u -v-"$1"M +%FT%TZ
}

# Stores the objects on standard input with their status, as a platform's controllers would.
# load [FIELD_MANAGER]
load() {
  local objects options=(--server-side --force-conflicts --field-manager="${1:-controller}" -f -
    --as=system:serviceaccount:capi-system:capi-manager --as-group=system:masters)
  objects=$(cat)
  kubectl apply "${options[@]}" <<<"$objects" >/dev/null
  if grep -q '^status:' <<<"$objects"; then
    kubectl apply --subresource=status "${options[@]}" <<<"$objects" >/dev/null
  fi
}

# Gives each YAML document on standard input to a command, since `load` takes either objects that
# all have a status or objects that have none.
each_object() {
  local line object=
  while IFS= read -r line; do
    if [[ $line == --- ]]; then
      "$@" <<<"${object%$'\n'}"
      object=
    else
      object+=$line$'\n'
    fi
  done < <(cat && echo ---)
}

fails_with() {
  local output
  ! output=$(eval "$2" 2>&1) && [[ $output == *"$1"* ]]
}

# Shows and runs a command that has to succeed.
run() {
  prompt "$1"
  eval "$1"
}

# Shows and runs a command that has to fail, and to print the given words.
fails() {
  local output
  prompt "$2"
  if output=$(eval "$2" 2>&1) || [[ $output != *"$1"* ]]; then
    printf '%s\n\nThat should have failed with: %s\n' "$output" "$1" >&2
    exit 1
  fi
  echo "$output"
}

# These two take a kubectl edit. A dry run first waits for the guard's watch to catch up.
refused() {
  await fails_with "[$1]" "$2 --dry-run=server"
  fails "[$1]" "$2"
}

accepted() {
  await eval "$1 --dry-run=server"
  run "$1"
}
