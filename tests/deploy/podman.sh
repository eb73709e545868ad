# shellcheck shell=bash disable=SC2154
# Sourced after common.sh, by a script that sets `runs_containers`.

# Podman with a store of its own, which only reads the images from the usual one.
images=$(podman info --format '{{.Store.GraphRoot}}')
mount -t tmpfs run /run
cat >"$work/storage.conf" <<CONFIG
[storage]
driver = "overlay"
graphroot = "/run/containers"
runroot = "/run/storage"
options = {additionalimagestores = ["$images"]}
CONFIG
cat >"$work/containers.conf" <<'CONFIG'
containers = {default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]}
engine = {cgroup_manager = "cgroupfs", events_logger = "file"}
network = {network_backend = "netavark", network_config_dir = "/run/networks"}
CONFIG
export CONTAINERS_STORAGE_CONF=$work/storage.conf CONTAINERS_CONF=$work/containers.conf

podman image exists localhost/postern-test || fail "run images.sh first"

serve_dockers_api() {
  export DOCKER_HOST=unix://$work/podman.sock
  podman system service --time 0 "$DOCKER_HOST" 2>"$work/podman.log" &
  await curl -sf --unix-socket "$work/podman.sock" http://podman/_ping
}
