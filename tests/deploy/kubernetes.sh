#!/usr/bin/env bash
# Usage: kubernetes.sh POSTERN
# Shows the chart and the examples to a real API server, and upgrades from the released chart. No pod runs; see pods.sh.
# Needs git, helm, iproute2, jq, openssl, and what start_control_plane in cluster.sh names.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2034,SC2154
source "$(dirname "$0")/common.sh"
source "$tests/cluster.sh"
source "$tests/reader.sh"
chart=$deploy/helm/postern
start_control_plane

for namespace in gateway agents; do kubectl create namespace $namespace; done
kubectl label namespace gateway pod-security.kubernetes.io/warn=restricted
# A stand-in for the Prometheus Operator's definition, which checks no field.
kubectl create -f - <<'YAML'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
YAML
await kubectl get servicemonitors

cat >everything.yaml <<'YAML'
policy:
  rules: [{allow: api.test}]
  credentials: {API_KEY: {from: {file: /run/postern/credentials/API_KEY}, hosts: api.test}}
  limits: {connections: 1000000}
secrets: {listenTls: postern-tls, credentials: postern-credentials}
autoscaling: {enabled: false}
service: {clusterIP: 10.96.0.128}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
networkPolicy:
  agents: {namespaces: [agents, gateway], dns: true}
  proxyFrom: [{ipBlock: {cidr: 10.0.0.0/8}}]
  adminFrom: []
YAML
doc=guides/deployment.md section="Values for multiple teams"
block yaml >company.yaml
flags=(--namespace gateway --set image.repository=registry.example.com/postern)
validate() { kubectl apply --dry-run=server --validate=strict --warnings-as-errors -f "$@"; }
helm template postern "$chart" "${flags[@]}" | validate -
for values in everything.yaml company.yaml "$tests/usual-values.yaml"; do
  helm template other "$chart" "${flags[@]}" -f "$values" | validate -
done

add_quota
validate "$deploy/kubernetes/sidecar.yaml"
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
validate "$deploy/kubernetes/agent.yaml"

# The API server fills in what a manifest leaves out, so what it holds is the same unless the chart has changed it.
objects() {
  helm get manifest "$1" --namespace gateway | kubectl get -f - -o json | jq -S '[.items[] | {kind, spec, data, name: .metadata.name}
    | del(.spec.template.spec.containers[]?.readinessProbe)] | sort_by(.kind, .name)'
}
released=$(released_chart)
helm install postern "$released" "${flags[@]}" >/dev/null
objects postern >before.json
helm upgrade postern "$chart" --namespace gateway --reuse-values >/dev/null
expect "an upgrade with --reuse-values changes only the readiness probe" "" "$(objects postern | diff before.json -)"

helm install team "$released" "${flags[@]}" -f everything.yaml >/dev/null
objects team >before.json
helm upgrade team "$chart" "${flags[@]}" -f "$released/values.yaml" -f everything.yaml >/dev/null
expect "so does one with all the released values" "" "$(objects team | diff before.json -)"
