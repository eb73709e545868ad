# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# deployment.md: the sidecar, on a kubelet and under a quota. Needs root, images.sh's images, and what cluster.sh names.
source "$tests/podman.sh"
source "$tests/cluster.sh"
start_control_plane
start_node
add_quota
use_the_nodes_images deploy/kubernetes/sidecar.yaml

doc=guides/deployment.md section="Kubernetes sidecar"
follow
expect_swap_and_refusal
expect_audit default ANTHROPIC_API_KEY block sh 2
await kubectl wait --for=jsonpath='{.status.phase}'=Succeeded pod/agent --timeout 1s
expect "Postern stops cleanly once the agent has ended" "capture 0, postern 0" "$(kubectl get pod agent -o json |
  jq -r '[.status.initContainerStatuses[] | "\(.name) \(.state.terminated.exitCode)"] | join(", ")')"
