#!/usr/bin/env bash
# Puts the programs that the cluster and workflow tests need into .tools/bin, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v micromamba >/dev/null; then
  echo "micromamba is missing: install it (https://mamba.readthedocs.io), or put etcd, kube-apiserver," \
    "kube-controller-manager, kubectl, kyverno, actionlint, crane, lua, argocd, redis-server and promtool on PATH." >&2
  exit 1
fi

install() {
  local prefix=$1
  shift
  if [[ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$PWD/$prefix" --override-channels --channel conda-forge "$@"
    echo "$*" >"$prefix/.packages"
  fi
}

install .tools kubernetes-server=1.34 kubernetes-client=1.34 etcd kyverno-cli=1.17 actionlint crane lua \
  argocd-cli redis-server prometheus
# Apart, so that it does not hide the Node on PATH. The image test builds its base from this one.
install .tools/node24 nodejs=24
