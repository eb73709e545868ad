# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# deployment.md: the policy that the chart makes of the guide's values, served without a cluster. Needs helm and yq.

doc=guides/deployment.md section="Kubernetes gateway"
block yaml >values.yaml
helm template postern deploy/helm/postern -f values.yaml |
  yq -r 'select(.kind == "ConfigMap").data["postern.yaml"]' | yq 'del(.ca, .keys, .state)' >postern.yaml
ANTHROPIC_API_KEY=$real_key postern serve --policy postern.yaml 2>"$work/postern.log" &
await listens 3128

# The guide's own flags, with this machine for the pod.
flags=$(block sh 2 | grep -oP -- '--agent [^>]+')
run_commands "ANTHROPIC_API_KEY=… postern env --policy postern.yaml $flags >agent.env; (. ./agent.env && '$tests/agent.sh')"
expect_swap_and_refusal
expect_audit build-17 ANTHROPIC_API_KEY echo postern audit tail --no-follow --json --policy postern.yaml
