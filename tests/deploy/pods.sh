#!/usr/bin/env bash
# Usage: pods.sh POSTERN [names] [chart] [company]
# What the guides leave out, on a kubelet; by default all. `names`: the sidecar under a pod's DNS settings, with no
# proxy variables. `chart`: an upgrade from the released chart, a new policy, TLS, teams' files and a loss of Redis.
# `company`: the guide's values for a company, with the API server's own tokens, and new keys in the Secret.
# Needs root, git, helm, images.sh's images, and what cluster.sh names.
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2016,SC2034,SC2154
runs_containers=1
source "$(dirname "$0")/common.sh"
source "$tests/internet.sh"
source "$tests/podman.sh"
source "$tests/cluster.sh"
source "$tests/reader.sh"
shift
(($#)) || set -- names chart company
start_control_plane
start_node
kubectl create secret generic agent-credentials --from-literal "ANTHROPIC_API_KEY=$real_key" >/dev/null

# sidecar NAME EDIT starts the example under that name, after that edit by jq.
sidecar() {
  yq -y --arg name "$1" 'if .kind != "Pod" then . else .metadata.name = $name | .spec.containers[0].args = ["sleep", "600"]
    | (.spec.containers[], .spec.initContainers[]).imagePullPolicy = "Never" | '"$2"' end' \
    "$deploy/kubernetes/sidecar.yaml" | kubectl apply -f - >/dev/null
}

names() {
  local pod
  sidecar usual .
  sidecar ipv6 '.spec += {dnsPolicy: "None", dnsConfig: {nameservers: ["'"$name_server6"'"]}}'
  kubectl wait --for=condition=Ready pod/usual pod/ipv6 --timeout 2m >/dev/null
  expect "the kubelet gives search domains and ndots:5" 2 \
    "$(kubectl exec usual -c agent -- grep -cE '^search .*cluster.local|ndots:5' /etc/resolv.conf)"
  for pod in usual ipv6; do
    kubectl exec $pod -c agent -- sh -c '. /postern/env && unset HTTPS_PROXY https_proxy && claude' >$pod.log 2>&1 || true
  done
  for pod in usual ipv6; do
    expect "$pod: a client without the proxy's variables reaches an allowed host" "the origin got the real key" "$(sed -n 2p $pod.log)"
    expect "$pod: the audit has the true names" "api.anthropic.com example.com" \
      "$(kubectl logs $pod -c postern | jq -Rnr '[inputs | fromjson? | select(.decision?).host] | unique | join(" ")')"
  done
  expect "no question for a refused name has left" 0 "$(grep -c 'query.* example\.com' "$work/names.log")"
}

# As the agent, by way of the Service. The origin answers 401 to a request without the key.
ask() { curl -s --max-time 10 --cacert ca.pem --proxy-cacert port.pem --proxy "$(jq -r .HTTPS_PROXY variables)" "$@"; }
is_served() { [[ $(ask -H "X-Api-Key: $(jq -r .ANTHROPIC_API_KEY variables)" https://api.anthropic.com/v1/models) == *"the real key" ]]; }
is_allowed() { [[ $(ask -o /dev/null -w '%{http_code}' "$1") == 401 ]]; }
replicas() { kubectl get pods --selector app.kubernetes.io/name=postern -o json | jq -r "[.items[] | $1] | sort | join(\" \")"; }
has_two_replicas() { [[ $(replicas '"pod"') == "pod pod" ]]; }
team_has() { [[ $(kubectl exec deploy/postern -- busybox cat "/etc/postern/teams/$1.yaml") == "$2" ]]; }

chart() {
  local pods requests=0 deadline
  make_certificate ca -addext keyUsage=critical,keyCertSign,cRLSign
  make_certificate port -addext subjectAltName=IP:10.96.0.128
  kubectl create secret tls postern-port --cert port.pem --key port.key >/dev/null
  kubectl create secret tls postern-ca --cert ca.pem --key ca.key >/dev/null
  kubectl create secret generic postern-shared --from-literal "keys=$(openssl rand -hex 32)" \
    --from-literal "redis-url=redis://:$redis_password@valkey:6379" >/dev/null
  cat >values.yaml <<'YAML'
image: {repository: registry.example.com/postern}
secrets: {credentials: agent-credentials}
service: {clusterIP: 10.96.0.128}
policy: {use: [anthropic], models: {web: search}}
autoscaling: {enabled: false}
replicas: 2
resources: {requests: {cpu: 100m}}
drain: {delaySeconds: 3}
YAML
  helm install postern "$(released_chart)" -f values.yaml --wait --timeout 2m >/dev/null
  kubectl exec deploy/postern -- postern env --policy /etc/postern/postern.yaml --json --listen 10.96.0.128:3128 --agent a >variables
  await is_served

  pods=$(replicas .metadata.name)
  helm upgrade postern "$deploy/helm/postern" --reuse-values --set serviceAccount.create=true >/dev/null
  deadline=$((SECONDS + 120))
  while grep -qFf <(tr ' ' '\n' <<<"$pods") <<<"$(replicas .metadata.name)"; do
    ((SECONDS < deadline)) || fail "the old replicas stay"
    for _ in {1..5}; do is_served || fail "request $requests of the upgrade has failed"; done
    requests=$((requests + 5))
  done
  ((requests > 0)) || fail "the upgrade has replaced no pod"
  echo "ok: all $requests requests pass while an upgrade replaces the replicas"

  pods=$(replicas .metadata.name)
  ! is_allowed https://docs.python.org/ || fail "a host is allowed before its rule"
  helm upgrade postern "$deploy/helm/postern" --reuse-values --set 'policy.rules[0].allow=docs.python.org' >/dev/null
  await is_allowed https://docs.python.org/
  expect "a new policy holds in the same pods" "$pods" "$(replicas .metadata.name)"

  helm upgrade postern "$deploy/helm/postern" --reuse-values --wait --timeout 2m --set secrets.listenTls=postern-port >/dev/null
  await has_two_replicas
  sed -i 's|http://|https://|g' variables
  await is_served
  echo "ok: the proxy's port takes TLS"

  kill "$valkey"
  deadline=$((SECONDS + 15))
  while ((SECONDS < deadline)); do
    is_served || fail "a request has failed while Redis is away"
    [[ $(replicas '.status.containerStatuses[0].ready | tostring') == "true true" ]] ||
      fail "a replica is not ready while Redis is away"
    sleep 0.5
  done
  echo "ok: the replicas stay ready, and serve, for 15 s without Redis"
  start_valkey

  kubectl create configmap team-ads --from-literal profile.yaml="rules: []" --from-literal search.yaml=forged >/dev/null
  helm upgrade postern "$deploy/helm/postern" --reuse-values --wait --timeout 2m --set teams.ads.configMap=team-ads \
    --set teams.late.configMap=missing --set 'teams.search.profile=use: [anthropic]' >/dev/null
  await has_two_replicas
  team_has ads "rules: []" || fail "a team's ConfigMap does not give its file"
  team_has search "use: [anthropic]" || fail "a team has replaced another's file"
  kubectl create configmap missing --from-literal profile.yaml="{}" >/dev/null
  await team_has late "{}"
  kubectl exec deploy/postern -- postern token a --profile late --policy /etc/postern/postern.yaml >/dev/null
  echo "ok: each team has its file, also one whose ConfigMap comes late"
}

# as ACCOUNT [AUDIENCE] gives the agent that service account's token.
as() {
  jq --arg token "$(kubectl create token "${1#*/}" --namespace "${1%/*}" --audience "${2:-postern}")" \
    '.HTTPS_PROXY = "http://pod:\($token)@10.96.0.129:3128"' variables >next
  mv next variables
}
connect_status() { ask -o /dev/null -w '%{http_connect}' https://api.anthropic.com/ || true; }
is_revoked() { [[ $(ask -o /dev/null -w '%header{postern-reason}' https://api.anthropic.com/v1/models) == revoked ]]; }
logs() { kubectl logs --selector app.kubernetes.io/instance=company --tail -1; }
has_read_keys() { (($(logs | grep -c "the keys are read again") >= $1)); }

company() {
  local kubectl=(kubectl exec deploy/company-postern -- postern) policy=(--policy /etc/postern/postern.yaml) old new
  kubectl create namespace company >/dev/null
  kubectl create namespace search >/dev/null
  kubectl label namespace company pod-security.kubernetes.io/enforce=restricted >/dev/null
  kubectl config set-context --current --namespace company >/dev/null
  kubectl create clusterrolebinding discovery --clusterrole system:service-account-issuer-discovery --group system:unauthenticated >/dev/null
  make_certificate ca -addext keyUsage=critical,keyCertSign,cRLSign
  make_certificate port -addext subjectAltName=DNS:company-postern-admin.company.svc
  kubectl create secret tls postern-ca --cert ca.pem --key ca.key >/dev/null
  kubectl create secret tls postern-admin-tls --cert port.pem --key port.key >/dev/null
  kubectl create secret generic postern-credentials --from-literal "SEARCH_KEY=$real_key" \
    --from-literal "ANTHROPIC_API_KEY=$second_key" >/dev/null
  shared() {
    kubectl create secret generic postern-shared --from-literal "keys=$(printf '%s\n' "$@")" --dry-run=client -o yaml \
      --from-literal "redis-url=redis://:$redis_password@valkey.default:6379/1" | kubectl apply -f - >/dev/null
  }
  old=$(openssl rand -hex 32) new=$(openssl rand -hex 32)
  shared "$old"
  doc=guides/deployment.md
  section="Kubernetes gateway" block yaml >values.yaml
  section="Values for multiple teams" block yaml >company.yaml
  helm install company "$deploy/helm/postern" -f values.yaml -f company.yaml --wait --timeout 2m --set logLevel=info \
    --set service.clusterIP=10.96.0.129,autoscaling.enabled=false,replicas=2,resources.requests.cpu=100m >/dev/null
  echo "ok: the replicas become ready with TLS on the admin port"

  "${kubectl[@]}" env "${policy[@]}" --json --listen 10.96.0.129:3128 --agent a --profile search >variables
  await is_served
  cp variables own-token
  as search/default
  await is_served
  echo "ok: a service account's token gets the team's key, with the issuer's keys by discovery"
  as search/default other
  expect "a token for another audience is refused" 407 "$(connect_status)"
  as company/default
  expect "so is one of another namespace" 407 "$(connect_status)"
  as search/default
  "${kubectl[@]}" revoke system:serviceaccount:search:default "${policy[@]}" >/dev/null
  await is_revoked
  "${kubectl[@]}" revoke system:serviceaccount:search:default --undo "${policy[@]}" >/dev/null
  await is_served
  echo "ok: the account is revoked by its name, until that is undone"

  cp own-token variables
  shared "$old" "$new"
  await has_read_keys 2
  shared "$new" "$old"
  await has_read_keys 4
  is_served || fail "a token of the old key is refused"
  echo "ok: the replicas follow new keys in the Secret"
  "${kubectl[@]}" audit key "${policy[@]}" >audit.pub
  logs | postern audit verify --public-key audit.pub --allow-unsigned-tail - >verdict || fail "$(<verdict)"
  echo "ok: the public key verifies both replicas' logs"

  kubectl get --raw /openid/v1/jwks >jwks.json
  kubectl delete clusterrolebinding discovery >/dev/null
  # kube-proxy gives this script's connections the node's address in the pods' network.
  helm upgrade company "$deploy/helm/postern" --reuse-values --wait --timeout 2m --set-file 'files.jwks\.json=jwks.json' \
    --set oidc.jwksFile=jwks.json,oidc.trustClusterCa=false,drain.delaySeconds=0 --set 'proxyProtocolFrom={10.244.0.1/32}' >/dev/null
  await has_two_replicas
  as search/default
  printf '%s\n' global "  maxconn 10" "listen postern" "  bind 127.0.0.1:3000" "  server gateway 10.96.0.129:3128 send-proxy-v2" >balancer.cfg
  haproxy -db -f balancer.cfg &>balancer.log &
  sed -i s/10.96.0.129:3128/127.0.0.1:3000/ variables
  await curl -s http://127.0.0.1:3000/
  is_served || fail "no request passes the balancer: $(logs | tail -n 5)"
  echo "ok: a new token works with the issuer's keys in a file, and after a PROXY header"
}

for part; do
  case $part in
    names) names ;;
    chart) chart ;;
    company) company ;;
    *) fail "there is no part called $part" ;;
  esac
done
