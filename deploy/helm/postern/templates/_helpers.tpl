{{- define "postern.name" -}}
{{- $chart := .Values.nameOverride | default "postern" }}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) }}
{{- .Values.fullnameOverride | default $name | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "postern.selector" -}}
app.kubernetes.io/name: postern
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, and maps of further labels. */}}
{{- define "postern.labelsWith" -}}
{{- $root := first . }}
{{- $selector := include "postern.selector" $root | fromYaml }}
{{- $labels := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- range prepend (rest .) $root.Values.commonLabels }}
{{- range $key, $value := . }}
{{- if hasKey $selector $key }}{{ fail (printf "the label %s is part of the selector, and cannot be set" $key) }}{{ end }}
{{- $_ := set $labels $key (toString $value) }}
{{- end }}
{{- end }}
{{- merge $selector $labels | toYaml }}
{{- end }}

{{- define "postern.labels" -}}
{{ include "postern.labelsWith" (list .) }}
{{- end }}

{{- define "postern.metadata" -}}
name: {{ include "postern.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "postern.labels" . | nindent 2 }}
{{- end }}

{{- define "postern.image" -}}
{{- $image := .Values.image }}
{{- required "set image.repository" $image.repository }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{- define "postern.serviceAccount" -}}
{{- $account := .Values.serviceAccount }}
{{- if $account.name }}{{ $account.name }}{{ else if $account.create }}{{ include "postern.name" . }}{{ end }}
{{- end }}

{{/* Takes two maps. Unlike mergeOverwrite, it lets false and 0 win. */}}
{{- define "postern.overlay" -}}
{{- $result := first . }}
{{- range $key, $value := last . }}{{ $_ := set $result $key $value }}{{ end }}
{{- toJson $result }}
{{- end }}
