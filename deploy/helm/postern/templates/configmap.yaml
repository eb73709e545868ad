apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "postern.metadata" . | nindent 2 }}
data:
  postern.yaml: |
    {{- include "postern.policy" . | nindent 4 }}
  {{- range $name, $content := .Values.files }}
  {{ quote $name }}: {{ include "postern.file" $content }}
  {{- end }}
{{- if .Values.teams }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "postern.name" . }}-teams
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "postern.labels" . | nindent 4 }}
data:
  {{- range $name, $team := .Values.teams }}
  {{- if hasKey $team "profile" }}
  {{ $name }}.yaml: {{ include "postern.file" $team.profile }}
  {{- end }}
  {{- end }}
{{- end }}
