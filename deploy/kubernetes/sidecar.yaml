# An agent whose pod has no way out but Postern. Needs Kubernetes 1.29 or later, and:
#   kubectl create secret generic agent-credentials --from-literal=ANTHROPIC_API_KEY=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-policy
data:
  postern.yaml: |
    version: 1
    use: [anthropic]
    models: {web: search}
---
apiVersion: v1
kind: Pod
metadata:
  name: agent
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 35
  securityContext:
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    # First, so that nothing in the pod ever runs with an open network.
    - name: capture
      image: registry.example.com/postern
      args: [capture]
      # A ResourceQuota admits a pod only if each container states what it counts.
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {cpu: 500m, memory: 128Mi}
      securityContext:
        runAsUser: 0
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL], add: [NET_ADMIN]}
    # Starts before the agent, and stops after it.
    - name: postern
      image: registry.example.com/postern
      restartPolicy: Always
      args:
        - serve
        - --policy=/etc/postern/postern.yaml
        - --transparent=127.0.0.1:3129
        - --admin=127.0.0.1:9090
        - --export=/postern
        - --workers=1
        - --audit=-
      envFrom:
        - secretRef: {name: agent-credentials}
      startupProbe:
        exec:
          command: [wget, -q, -O, /dev/null, "http://127.0.0.1:9090/readyz"]
        periodSeconds: 1
        failureThreshold: 60
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {cpu: "1", memory: 512Mi}
      securityContext:
        runAsUser: 10700
        runAsGroup: 10700
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: policy, mountPath: /etc/postern, readOnly: true}
        - {name: state, mountPath: /state}
        - {name: export, mountPath: /postern}
  containers:
    - name: agent
      image: registry.example.com/agent
      command: [sh, -c, '. /postern/env && exec "$@"', agent]
      args: [claude, -p, tidy this project]
      resources:
        requests: {cpu: 250m, memory: 512Mi}
        limits: {cpu: "2", memory: 4Gi}
      # User 10700 passes the firewall, as does whoever may become it, or has NET_ADMIN or NET_RAW.
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: export, mountPath: /postern, readOnly: true}
  volumes:
    - name: policy
      configMap: {name: agent-policy}
    - name: state
      emptyDir: {}
    - name: export
      emptyDir: {}
