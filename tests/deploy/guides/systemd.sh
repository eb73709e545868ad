# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# deployment.md: the unit, on a machine that is a container. Needs root, podman and images.sh's images.
source "$tests/podman.sh"
make_images
echo "127.0.0.1 gateway.example.com" >>"$work/hosts"
podman run --detach --name machine --network host --systemd always --cap-add SYS_ADMIN,SYS_PTRACE --security-opt unmask=ALL \
  --volume "$PWD:/guide" --volume "$work/internet.pem:/etc/ssl/certs/ca-certificates.crt:ro" --workdir /guide \
  registry.example.com/agent /lib/systemd/systemd >/dev/null
machine() { podman exec machine "$@"; }
await machine systemctl is-active multi-user.target

# on_machine N prints a command that runs that block there.
on_machine() {
  local commands
  commands=$(block sh "$1")
  printf '%q ' machine bash -ec "${commands//…/$real_key}"
}

doc=guides/deployment.md section=systemd
block yaml | podman exec --interactive machine install -D -m 644 /dev/stdin /etc/postern/postern.yaml
run_commands "$(on_machine 1)"
await curl -sf http://127.0.0.1:9090/readyz
run_commands "$(on_machine 2)"
run_commands "machine sh -c '. ./build-17.env && claude'"
expect_swap_and_refusal
expect_audit build-17 ANTHROPIC_API_KEY on_machine 3

expect "the unit's filter lets the proxy confine itself" 2 \
  "$(machine journalctl --unit postern --output cat | grep -oP 'confined by \K.*' | grep -oE 'seccomp|Landlock [0-9]' | wc -l)"

machine systemctl reload postern
await machine grep -rq '"event":"reload"' /var/lib/postern/audit
machine systemctl stop postern
expect "it reloads, and stops cleanly" success "$(machine systemctl show --property Result --value postern)"
