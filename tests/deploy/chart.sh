#!/usr/bin/env bash
# Usage: chart.sh POSTERN [check]
# What the chart makes of its values, by rendering alone. With `check`, Postern also checks the policy that the guide's
# values for a company give. Needs helm, iproute2, jq, openssl and yq (the one that wraps jq).
# shellcheck source-path=SCRIPTDIR disable=SC1091,SC2016,SC2034,SC2154
source "$(dirname "$0")/common.sh"
source "$tests/reader.sh"
chart=$deploy/helm/postern

template() { helm template "${release:-postern}" "$chart" --namespace gateway --set image.repository=r/p "$@"; }
render() {
  template "$@" | yq -s 'map(select(.))' >objects.json
  get '.configs["\(.name)"]["postern.yaml"]' | yq . >policy.json
}
get() {
  jq -crS 'def kind($kind): map(select(.kind == $kind)); . as $all | kind("Deployment")[0] as $deployment
    | {all: ., name: $deployment.metadata.name, selector: $deployment.spec.selector, template: $deployment.spec.template,
       pod: $deployment.spec.template.spec, container: $deployment.spec.template.spec.containers[0],
       service: (kind("Service") | map(select(.spec.ports[0].name == "proxy"))[0]), account: kind("ServiceAccount")[0],
       monitor: kind("ServiceMonitor")[0].spec.endpoints[0], configs: (kind("ConfigMap") | map({(.metadata.name): .data}) | add)}
    | '"$1" objects.json
}
has() { expect "$1" "$2" "$(get "$1")"; }
policy_has() { expect "the policy's $1" "$2" "$(jq -crS "$1" policy.json)"; }
refuses() {
  ! template --set "$1" &>refusal || fail "the chart takes $1"
  grep -qF -- "$2" refusal || fail "the refusal of $1 does not name $2: $(<refusal)"
  echo "ok: it refuses $1"
}

helm lint --quiet --strict "$chart" --set image.repository=r/p

expect "the default image tag is this release" "$("$postern" --version | cut -d' ' -f2)" \
  "$(sed -n 's/^appVersion: //p' "$chart/Chart.yaml")"

echo "The released names and selector"
release=team render --set serviceMonitor.enabled=true
has '[.all[] | "\(.kind)/\(.metadata.name)"] | sort | join(" ")' "$(printf '%s/team-postern%s ' ConfigMap "" Deployment "" \
  HorizontalPodAutoscaler "" NetworkPolicy "" NetworkPolicy -agents PodDisruptionBudget "" Service "" Service -admin \
  ServiceMonitor "" | xargs)"
selector='{"matchLabels":{"app.kubernetes.io/instance":"team","app.kubernetes.io/name":"postern"}}'
has .selector "$selector"
has .container.readinessProbe.httpGet '{"path":"/readyz?exclude=state","port":"admin","scheme":"HTTP"}'
policy_has .keys '{"file":"/run/postern/shared/keys"}'
release=team render --set nameOverride=door
has '[.name, .selector]' "[\"team-door\",$selector]"

echo "The usual values"
digest=sha256:$(openssl rand -hex 32)
render -f "$tests/usual-values.yaml" --set image.digest="$digest"
has .name door
has '.container | [.image, .imagePullPolicy]' "[\"r/p@$digest\",\"Always\"]"
has '[.pod.imagePullSecrets[].name]' '["old","new","plain"]'
has '[.pod.serviceAccountName, .account.metadata.name, .account.metadata.annotations.role]' '["gate","gate","reader"]'
has '.template.metadata | [.labels.team, .annotations.note]' '["security","hello"]'
has '[.all[].metadata.labels.owner] | unique' '["platform"]'
has '.pod | [.priorityClassName, .nodeSelector.pool, .tolerations[0].key, (.affinity | keys[])]' '["high","edge","edge","nodeAffinity"]'
has '.pod.topologySpreadConstraints | map([.topologyKey, .labelSelector.matchLabels["app.kubernetes.io/name"]])' '[["zone","postern"]]'
has '[.pod.securityContext | .runAsUser, .fsGroup]' '[20000,10700]'
has '.container.securityContext | [.readOnlyRootFilesystem, .capabilities.drop]' '[false,["ALL"]]'
has '.container | [.args[-1], .env[0].name, .envFrom[0].configMapRef.name, .volumeMounts[-1].name]' \
  '["--advertise=door:8080","TZ","more","roots"]'
has '.pod.volumes[-1].name' roots
has .pod.terminationGracePeriodSeconds 615
policy_has .limits '{"drain":"600s","drain_delay":"10s"}'
has '.service.spec | del(.selector)' "$(yq -cS '.service | del(.labels, .port, .nodePort)
  + {ports: [{name: "proxy", port, nodePort, targetPort: "proxy"}]}' "$tests/usual-values.yaml")"
has '[.service.metadata.labels.tier, .container.args[2]]' '["edge","--listen=[::]:3128"]'
render --set serviceAccount.name=theirs,drain.delaySeconds=0,drain.seconds=0
policy_has .limits '{"drain":"1ms","drain_delay":"1ms"}'
has '[.pod.serviceAccountName, .account]' '["theirs",null]'

refuses drain.seconds=5m seconds
refuses drain.seconds=-1 seconds
refuses drain.second=5 second
refuses networkpolicy.enabled=false networkpolicy
refuses 'networkPolicy.proxyFrom[0].podselector.a=b' podselector
refuses service.loadbalancerIP=10.0.0.1 loadbalancerIP
refuses secrets.listenTLS=name listenTLS
refuses image.digest=sha256:ab digest
refuses image.pullPolicy=always pullPolicy
refuses logLevel=verbose logLevel
refuses 'podLabels.app\.kubernetes\.io/name=other' selector
refuses serviceAccount.annotations.role=reader serviceAccount.create
refuses 'files.postern\.yaml=text' postern.yaml
refuses teams.ads.key=profile.yaml configMap
refuses teams.ads.configMap=ads,policy.agents.profiles_from=other/* profiles_from
refuses 'oidc.serviceAccounts[0].profile=search' namespace
refuses 'oidc.serviceAccounts[0].profile=a,oidc.serviceAccounts[0].namespace=a,oidc.jwksFile=keys.json' keys.json

echo "A company's values, from the guide"
doc=guides/deployment.md
section="Kubernetes gateway" block yaml >values.yaml
section="Values for multiple teams" block yaml >company.yaml
printf '# vendors\r\n.Example.com\r\n' >squid.txt
render -f values.yaml -f company.yaml --set-file 'files.squid\.txt=squid.txt' --set serviceMonitor.enabled=true \
  --set 'proxyProtocolFrom={10.0.0.0/8,fd00::/8}'
policy_has '[.ceiling, .rules[0].allow.file, .agents.profiles_from]' '["company.yaml","vendors.txt","teams/*.yaml"]'
policy_has '.credentials.SEARCH_KEY | [.variable, .profiles]' '["ANTHROPIC_API_KEY",["search"]]'
policy_has .keys '{"list":"/run/postern/shared/keys"}'
policy_has .admin_tls '{"cert":"/run/postern/admin-tls/tls.crt","key":"/run/postern/admin-tls/tls.key"}'
policy_has '.agents.oidc | map([.audience, .claims.sub, .profile])' '[["postern","system:serviceaccount:search:*","search"]]'
has '.configs.postern["squid.txt"]' "$(<squid.txt)"
expect "a ceiling that is given as YAML" '["anthropic"]' "$(get '.configs.postern["company.yaml"]' | yq -c .use)"
has '.configs["postern-teams"] | keys' '["search.yaml"]'
has '.pod.volumes[] | select(.name == "teams").projected.sources[1].configMap' \
  '{"items":[{"key":"profile.yaml","path":"ads.yaml"}],"name":"team-ads","optional":true}'
has '.container.args[-3:]' '["--log-level=warn","--proxy-protocol-from=10.0.0.0/8","--proxy-protocol-from=fd00::/8"]'
has '[.container[] | .httpGet?.scheme // empty]' '["HTTPS","HTTPS","HTTPS"]'
has '.monitor | [.scheme, .tlsConfig.serverName, .tlsConfig.ca.secret.name]' '["https","postern-admin.gateway.svc","postern-admin-tls"]'
expect "each folder that the policy names is mounted" "" "$(comm -23 <(grep -oP '/run/postern/[^/]+' policy.json | sort -u) \
  <(get '.container.volumeMounts[].mountPath' | sort))"

if [[ ${2:-} == check ]]; then
  mkdir -p pod/teams pod/{shared,ca,admin-tls,cluster}
  get '.configs.postern + (.configs["postern-teams"] | with_entries(.key |= "teams/" + .)) | to_entries[]' |
    while read -r entry; do jq -j '.value | gsub("/run/postern/"; "")' <<<"$entry" >"pod/$(jq -r .key <<<"$entry")"; done
  make_certificate tls -addext keyUsage=critical,keyCertSign,cRLSign
  for folder in ca admin-tls; do cp tls.pem pod/$folder/tls.crt && cp tls.key pod/$folder; done
  cp tls.pem pod/cluster/ca.crt
  openssl rand -hex 32 >pod/shared/keys
  echo redis://127.0.0.1 >pod/shared/redis-url
  "$postern" check --policy pod/postern.yaml
fi

render -f values.yaml -f company.yaml --set policy.upstream.ca_files=corp.pem --set policy.agents.oidc.issuer=https://ci.test \
  --set 'oidc.jwksFile=vendors.txt'
policy_has .upstream.ca_files '["corp.pem","/run/postern/cluster/ca.crt"]'
policy_has '.agents.oidc | map([.issuer, .jwks.file])' \
  '[["https://ci.test",null],["https://kubernetes.default.svc.cluster.local","vendors.txt"]]'
