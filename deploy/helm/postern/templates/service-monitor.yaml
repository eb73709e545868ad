{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "postern.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "postern.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name  # the alerts expect job="postern"
  selector:
    matchLabels:
      {{- include "postern.selector" . | nindent 6 }}
  endpoints:
    - port: admin
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if .Values.secrets.adminTls }}
      scheme: https
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{ toJson . }}
      {{- else }}
      tlsConfig:
        ca: {secret: {name: {{ .Values.secrets.adminTls }}, key: ca.crt}}
        serverName: {{ include "postern.name" . }}-admin.{{ .Release.Namespace }}.svc
      {{- end }}
      {{- else if .Values.serviceMonitor.tlsConfig }}
      {{- fail "serviceMonitor.tlsConfig needs secrets.adminTls" }}
      {{- end }}
{{- end }}
