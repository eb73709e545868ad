# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# deployment.md: the chart and an agent's pod, on a kubelet and at the `restricted` level.
# Needs root, helm, images.sh's images, and what cluster.sh names.
source "$tests/podman.sh"
source "$tests/cluster.sh"
start_control_plane
start_node
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted >/dev/null
use_the_nodes_images deploy/kubernetes/agent.yaml

doc=guides/deployment.md section="Kubernetes gateway"
block yaml >values.yaml
echo "resources: {requests: {cpu: 100m}}" >>values.yaml # the node may have fewer cores than there are replicas
commands=$(block sh 1)
run_commands "${commands/PASSWORD/$redis_password}"
expect_output "helm says what to do next" "rollout status deploy/postern"
follow 2
expect_swap_and_refusal
expect_audit build-17 ANTHROPIC_API_KEY block sh 3
