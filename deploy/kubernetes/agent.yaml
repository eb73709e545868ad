# An agent behind the chart's gateway. docs/guides/deployment.md makes the Secret, with the entries `env` and `ca-bundle.pem`.
apiVersion: v1
kind: Pod
metadata:
  name: build-17
  labels: {postern/agent: "true"}  # the chart's NetworkPolicies then make the gateway its only route
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  containers:
    - name: agent
      image: registry.example.com/agent
      command: [sh, -c, '. /state/postern/env && exec "$@"', agent]
      args: [claude, -p, tidy this project]
      resources:
        requests: {cpu: 250m, memory: 512Mi}
        limits: {cpu: "2", memory: 4Gi}
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        # Where the variables say that the bundle is.
        - {name: postern, mountPath: /state/postern, readOnly: true}
  volumes:
    - name: postern
      secret: {secretName: build-17}
