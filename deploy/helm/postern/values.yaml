# values.schema.json refuses a key that is not here.
image:
  repository: ""  # required: where you have pushed deploy/image
  tag: ""         # default: the chart's appVersion
  digest: ""      # sha256:…, in place of the tag
  pullPolicy: ""
  pullSecrets: []
imagePullSecrets: []  # joined with image.pullSecrets

# They name the objects. The selector stays the same.
nameOverride: ""
fullnameOverride: ""

# The chart adds `agents.auth`, `ca`, `state`, `limits.drain` and `limits.drain_delay`, and what the values below ask for.
# It adds `keys` too, unless you write `keys: {list: /run/postern/shared/keys}`, which takes a key a line.
# A change reaches the running replicas without a restart.
policy:
  version: 1

# Files beside the policy, as text or as YAML: lists for `allow: {file: vendors.txt}`, or the policy's `ceiling`.
files: {}

# A profile for each team, from here or from a ConfigMap in the release's namespace that the team may edit:
#   search: {profile: {rules: [allow: api.example.com]}}
#   ads: {configMap: team-ads, key: profile.yaml}      # that key is the default
teams: {}

# Pods sign in with the tokens of their service accounts. Other issuers go in policy.agents.oidc.
oidc:
  serviceAccounts: []    # each as {namespace: search, name: coder, profile: search}; with no name, all of the namespace
  issuer: https://kubernetes.default.svc.cluster.local  # as in: kubectl get --raw /.well-known/openid-configuration
  audience: postern
  jwksFile: ""           # the entry of `files` that holds the issuer's keys; default: discovery
  trustClusterCa: false  # adds the cluster's CA to upstream.ca_files, for discovery at the API server

# The names of Secrets that you have made. The chart holds no secret itself.
secrets:
  shared: postern-shared  # with the entries `keys` and `redis-url`
  ca: postern-ca          # with `tls.crt` and `tls.key`
  listenTls: ""           # likewise, for the proxy's own port
  adminTls: ""            # likewise, for the admin port; the probes and the ServiceMonitor then use HTTPS
  credentials: ""         # each entry becomes a variable, and a file in /run/postern/credentials

logLevel: ""           # error, warn, info or debug
proxyProtocolFrom: []  # the ranges of the balancers that send a PROXY header

replicas: 3  # when autoscaling is off
workers: 2   # a replica's threads; the default would be the node's cores
resources:
  requests: {cpu: "1", memory: 512Mi}
  limits: {memory: 2Gi}

autoscaling:
  enabled: true
  minReplicas: 3
  maxReplicas: 12
  cpuPercent: 60

# A stopping replica takes connections for delaySeconds, until no Service routes to it.
# Open requests then have `seconds` to finish; a model's answer may stream for minutes.
drain:
  delaySeconds: 10
  seconds: 300

disruptionBudget:
  maxUnavailable: 1

serviceAccount:
  create: false
  name: ""  # default: the objects' name if `create` is set, else the namespace's default account
  annotations: {}
  automount: false

# The proxy's Service. It also takes these fields of a Service's spec: externalIPs, externalTrafficPolicy,
# healthCheckNodePort, internalTrafficPolicy, ipFamilies, ipFamilyPolicy, loadBalancerClass, loadBalancerIP,
# loadBalancerSourceRanges, allocateLoadBalancerNodePorts, sessionAffinity, sessionAffinityConfig and
# trafficDistribution; and its port's nodePort.
service:
  type: ClusterIP
  clusterIP: ""  # fix it, for agents that have no DNS
  port: 3128
  annotations: {}
  labels: {}

networkPolicy:
  enabled: true
  # These pods may reach the gateway, and nothing else.
  agents:
    namespaces: []  # default: the release's
    labels: {postern/agent: "true"}
    dns: false      # the cluster's DNS forwards any name, and so carries data out
  # Who else may reach the proxy's port, and who the admin port.
  proxyFrom: []
  adminFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

serviceMonitor:
  enabled: false  # needs the Prometheus Operator
  labels: {}
  interval: 15s
  tlsConfig: {}   # under secrets.adminTls; default: that Secret's `ca.crt`, and the name NAME-admin.NAMESPACE.svc

commonLabels: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []  # default: over nodes, where they allow it. One with no labelSelector gets the chart's
podSecurityContext: {}         # these two are laid over the chart's, which meet the `restricted` level
securityContext: {}

extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
