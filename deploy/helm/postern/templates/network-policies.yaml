{{- if .Values.networkPolicy.enabled }}
{{- $agents := .Values.networkPolicy.agents }}
{{- $namespaces := $agents.namespaces | default (list .Release.Namespace) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "postern.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "postern.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 3128}]
      from:
        - namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson $namespaces }}}
          podSelector:
            matchLabels: {{ toJson $agents.labels }}
        {{- range .Values.networkPolicy.proxyFrom }}
        - {{ toJson . }}
        {{- end }}
    {{- /* An empty `from` would admit everyone. */}}
    {{- with .Values.networkPolicy.adminFrom }}
    - ports: [{port: 9090}]
      from: {{ toJson . }}
    {{- end }}
{{- range $namespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "postern.name" $ }}-agents
  namespace: {{ . }}
  labels:
    {{- include "postern.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{ toJson $agents.labels }}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 3128}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }}}
          podSelector:
            matchLabels:
              {{- include "postern.selector" $ | nindent 14 }}
    {{- if $agents.dns }}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
    {{- end }}
{{- end }}
{{- end }}
