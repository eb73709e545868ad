# For chart.sh, and for kubernetes.sh, which shows the result to an API server.
fullnameOverride: door
image: {pullPolicy: Always, pullSecrets: [name: old]}
imagePullSecrets: [name: new, plain]
serviceAccount: {create: true, name: gate, annotations: {role: reader}}
commonLabels: {owner: platform}
podLabels: {team: security}
podAnnotations: {note: hello}
priorityClassName: high
nodeSelector: {pool: edge}
tolerations: [{key: edge, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [matchExpressions: [{key: pool, operator: Exists}]]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
podSecurityContext: {runAsUser: 20000}
securityContext: {readOnlyRootFilesystem: false}
extraArgs: ["--advertise=door:8080"]
extraEnv: [{name: TZ, value: UTC}]
extraEnvFrom: [configMapRef: {name: more}]
extraVolumes: [{name: roots, configMap: {name: roots}}]
extraVolumeMounts: [{name: roots, mountPath: /roots}]
drain: {seconds: "600"}
service:
  type: LoadBalancer
  port: 8080
  nodePort: 31280
  labels: {tier: edge}
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  ipFamilyPolicy: PreferDualStack
  loadBalancerClass: example.com/internal
  loadBalancerSourceRanges: [10.0.0.0/8]
  sessionAffinity: ClientIP
