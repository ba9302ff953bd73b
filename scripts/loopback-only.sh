#!/usr/bin/env bash
# Runs a command in a network namespace that has loopback and nothing else. Crossplane and the Go
# functions serve metrics on every interface, and have no flag to stop that.
set -euo pipefail

if [[ -z "${PRIVATE_HOSTS_FILE:-}" ]]; then
  isolate=(unshare --net --mount)
  [[ $(id -u) == 0 ]] || isolate+=(--user --map-root-user)
  if ! "${isolate[@]}" ip link set lo up 2>/dev/null; then
    echo "No network namespace can be made here (that needs Linux, unshare and ip), so what needs one is skipped." >&2
    exec "$@"
  fi
  PRIVATE_HOSTS_FILE=$(mktemp)
  export PRIVATE_HOSTS_FILE
  trap 'rm -f "$PRIVATE_HOSTS_FILE"' EXIT
  "${isolate[@]}" "$0" "$@"
else
  ip link set lo up
  # Stands in for cluster DNS: a test adds the name of the function's Service.
  echo "127.0.0.1 localhost" >"$PRIVATE_HOSTS_FILE"
  mount --bind "$PRIVATE_HOSTS_FILE" /etc/hosts
  exec "$@"
fi
