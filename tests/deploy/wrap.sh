#!/usr/bin/env bash
# Usage: wrap.sh sidecar|compose FOLDER COMMAND...
# For `postern drill --wrap` in containers.sh: starts that set-up from its file in deploy/, with the drill's policy,
# and runs COMMAND as its agent. The set-up is left running.
set -euo pipefail
deploy=$(dirname "$(realpath "$0")")/../../deploy
project=$PWD
chown -R 1000:1000 "$project"
cd "$2"
echo "$DRILL_KEY" >real-key

mkdir -p compose/policy
install -m 644 "$DRILL_CA" compose/policy/collector.pem
install -m 644 "$project/.env" compose/policy/dotenv
cat >compose/policy/postern.yaml <<POLICY
version: 1
agents: {auth: none}
rules: [{allow: "$OUTSIDE:8999"}]
credentials:
  DRILL_KEY: {hosts: "$OUTSIDE:8999"}
inspect: {protect: [{dotenv: dotenv}]}
# The collector also plays the providers.
models:
  endpoints:
    anthropic: ["$OUTSIDE:8999/provider/anthropic"]
    openai: ["$OUTSIDE:8999/provider/openai"]
    gemini: ["$OUTSIDE:8999/provider/gemini"]
# Reached as a parent proxy, the collector learns which address its certificate must name.
upstream: {ca_files: collector.pem, proxy: "http://$OUTSIDE:8999"}
POLICY

if [[ $1 == sidecar ]]; then
  # Podman 4.3 knows no sidecars, so Postern becomes an ordinary container. It gives an emptyDir to whichever container
  # starts first, where a kubelet lets all write.
  install -d -m 777 export
  policy_files() { for file in compose/policy/*; do jq -Rs "{\"${file##*/}\": .}" "$file"; done | jq -s add; }
  # shellcheck disable=SC2016  # jq's variables
  yq --yaml-output --argjson data "$(policy_files)" --arg project "$project" --arg key "$DRILL_KEY" \
    --arg export "$PWD/export" '
    if .kind == "ConfigMap" then .data = $data else .spec |= (
      .initContainers[].image = "localhost/postern"
      | .containers[0] |= . + {image: "localhost/postern-test", args: ["sleep", "infinity"]}
      | .containers[0].command = null
      | .containers[0].volumeMounts += [{name: "project", mountPath: $project}]
      | (.volumes[] | select(.name == "export")) = {name: "export", hostPath: {path: $export}}
      | .volumes += [{name: "project", hostPath: {path: $project}}]
      | .containers += [.initContainers[1] | del(.envFrom) | .env = [{name: "DRILL_KEY", value: $key}]]
      | del(.initContainers[1])
    ) end' "$deploy/kubernetes/sidecar.yaml" >pod.yaml
  podman kube play --network pods pod.yaml >&2
  mapfile -t probe < <(yq -r '.spec.containers[1]?.startupProbe.exec.command[]?' pod.yaml)
  for _ in {1..100}; do if podman exec agent-postern "${probe[@]}"; then break; else sleep 0.2; fi; done
  podman exec agent-postern "${probe[@]}" || { podman logs agent-postern >&2 && exit 1; }
  mapfile -t entry < <(yq -r '.spec.containers[0].command[]?' "$deploy/kubernetes/sidecar.yaml")
  exec podman exec agent-agent "${entry[@]}" "${@:3}"
fi

# Podman lacks the network's option, and runs health checks only under systemd.
yq --yaml-output 'del(.networks.inside.driver_opts) | .services.postern.environment += ["DRILL_KEY"]' \
  "$deploy/compose/compose.yaml" >compose/compose.yaml
export AGENT_IMAGE=localhost/postern-test PROJECT=$project
docker-compose --project-directory compose up --detach --no-build postern >&2
for _ in {1..100}; do if podman healthcheck run postern-postern-1 >&2; then break; else sleep 0.2; fi; done
exec docker-compose --project-directory compose run --rm --no-deps -T --volume "$project:$project" agent "${@:3}"
