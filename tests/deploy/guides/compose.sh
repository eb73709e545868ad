# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# deployment.md: Compose, with podman for the engine. Needs root, dnsmasq, images.sh's images, and what containers.sh names.
source "$tests/podman.sh"
make_images
podman tag registry.example.com/postern localhost/postern
podman tag registry.example.com/agent docker.io/library/my-agent
serve_dockers_api
serve_names --bind-interfaces --listen-address "$internet_address"
echo "nameserver $internet_address" >"$work/resolv.conf"
docker() { "docker-$1" "${@:2}"; }

# The guide says to delete this line under podman, which also runs health checks only under systemd.
sed -i /driver_opts/d deploy/compose/compose.yaml
while sleep 0.5; do podman healthcheck run postern-postern-1 || true; done &>/dev/null &

mkdir -p "$HOME/src/app"
doc=guides/deployment.md section=Compose
follow
expect_swap_and_refusal
expect_audit default ANTHROPIC_API_KEY block sh 2
