#!/usr/bin/env bash
# Usage: images.sh DEB|compile [BASE]
# Builds localhost/postern from the package DEB, or with `compile` from the sources, which takes as long as
# `./dev package`. Then builds localhost/postern-test, the agent and the machine of the other scripts.
# Without BASE it makes one with debootstrap, and so needs no image registry. Needs root, debootstrap and podman,
# and `compile` needs micromamba.
set -euo pipefail
if (($# < 1)); then
  sed -n '2,/^[^#]/s/^# //p' "$0" >&2
  exit 2
fi
# No mount or process outlasts the script.
if [[ -z ${POSTERN_TEST_IS_APART:-} ]]; then
  POSTERN_TEST_IS_APART=1 exec unshare --mount --pid --mount-proc --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin
root=$(realpath "$(dirname "$(realpath "$0")")/../..")
base=${2:-localhost/postern-base}
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 130' INT TERM

if (($# < 2)) && ! podman image exists "$base"; then
  debootstrap --variant=minbase bookworm "$work/base"
  rm "$work"/base/var/cache/apt/archives/*.deb
  tar -cC "$work/base" . | podman import - "$base"
fi

# A chroot needs no cgroup, and podman's own limits may be above those that this shell can grant.
build() {
  podman build --isolation chroot --network host --layers --force-rm --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 \
    --build-arg "BASE=$base" --build-arg MICROMAMBA=localhost/postern-micromamba "$@"
}

if [[ $1 == compile ]]; then
  context=$root
  install -D "$(command -v micromamba)" "$work/micromamba/bin/micromamba"
  tar -cC "$work/micromamba" . | podman import - localhost/postern-micromamba
  build -t localhost/postern-package --target package -f "$root/deploy/image/Containerfile" "$context"
  build -t localhost/postern -f "$root/deploy/image/Containerfile" "$context"
else
  context=$work/context
  install -D "$1" "$context/build/postern_test.deb"
  cp -r "$root"/{deploy,.dockerignore} "$context"
  prebuilt=(--build-arg PACKAGE=prebuilt -f "$context/deploy/image/Containerfile" "$context")
  build -t localhost/postern-package --target package "${prebuilt[@]}"
  build -t localhost/postern "${prebuilt[@]}"
fi

# An agent with all that the drill's probes use, and a machine for the unit.
mkdir "$work/empty"
build -t localhost/postern-test -f - "$work/empty" <<'CONTAINERFILE'
ARG BASE
FROM ${BASE}
RUN apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    brotli bzip2 curl git socat systemd xz-utils zip zstd
COPY --from=localhost/postern-package /src/build/postern_*.deb /tmp/
RUN DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/postern_*.deb
CONTAINERFILE
podman images --format '{{.Repository}} {{.Size}}' localhost/postern
