{{- $account := .Values.serviceAccount }}
{{- if $account.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "postern.serviceAccount" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "postern.labels" . | nindent 4 }}
  annotations: {{ $account.annotations | toJson }}
automountServiceAccountToken: {{ $account.automount }}
{{- else if $account.annotations }}
{{- fail "serviceAccount.annotations needs serviceAccount.create" }}
{{- end }}
