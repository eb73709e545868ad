{{/* The policy of the values, with what makes a replica of it. */}}
{{- define "postern.policy" -}}
{{- mergeOverwrite (deepCopy .Values.policy) (include "postern.fleet" . | fromYaml) | toYaml }}
{{- end }}

{{- define "postern.fleet" -}}
{{- $policy := .Values.policy }}
{{- $oidc := .Values.oidc }}
agents:
  auth: token
  {{- if .Values.teams }}
  {{- if ne (($policy.agents).profiles_from | default "teams/*.yaml") "teams/*.yaml" }}
  {{- fail "`teams` needs policy.agents.profiles_from for itself; leave that out" }}
  {{- end }}
  profiles_from: teams/*.yaml
  {{- end }}
  {{- if $oidc.serviceAccounts }}
  oidc:
    {{- range include "postern.list" ($policy.agents).oidc | fromJsonArray }}
    - {{ toJson . }}
    {{- end }}
    {{- range $oidc.serviceAccounts }}
    - issuer: {{ $oidc.issuer | quote }}
      audience: {{ $oidc.audience | quote }}
      profile: {{ quote .profile }}
      claims: {sub: {{ printf "system:serviceaccount:%s:%s" .namespace (.name | default "*") | quote }}}
      {{- with $oidc.jwksFile }}
      {{- if not (hasKey $.Values.files .) }}{{ fail (printf "oidc.jwksFile: `files` has no %s" .) }}{{ end }}
      jwks: {file: {{ quote . }}}
      {{- end }}
    {{- end }}
  {{- end }}
{{- if not ($policy.keys).list }}
keys: {file: /run/postern/shared/keys}
{{- end }}
state: {redis: {file: /run/postern/shared/redis-url}}
ca: {cert: /run/postern/ca/tls.crt, key: /run/postern/ca/tls.key}
{{- if .Values.secrets.listenTls }}
listen_tls: {cert: /run/postern/listen-tls/tls.crt, key: /run/postern/listen-tls/tls.key}
{{- end }}
{{- if .Values.secrets.adminTls }}
admin_tls: {cert: /run/postern/admin-tls/tls.crt, key: /run/postern/admin-tls/tls.key}
{{- end }}
{{- if $oidc.trustClusterCa }}
upstream:
  ca_files: {{ append (include "postern.list" ($policy.upstream).ca_files | fromJsonArray) "/run/postern/cluster/ca.crt" | toJson }}
{{- end }}
{{- /* A policy takes no time of zero. */}}
limits:
  drain: {{ with int .Values.drain.seconds }}{{ . }}s{{ else }}1ms{{ end }}
  drain_delay: {{ with int .Values.drain.delaySeconds }}{{ . }}s{{ else }}1ms{{ end }}
{{- end }}

{{/* In a policy, one value may stand where a list is expected. */}}
{{- define "postern.list" -}}
{{ ternary . (compact (list .)) (kindIs "slice" .) | toJson }}
{{- end }}

{{/* A file's content, given as text or as YAML, as a quoted text. */}}
{{- define "postern.file" -}}
{{ ternary . (printf "%s\n" (toYaml .)) (kindIs "string" .) | toJson }}
{{- end }}
