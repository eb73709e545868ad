{{- $scheme := ternary "HTTPS" "HTTP" (not (empty .Values.secrets.adminTls)) }}
{{- $service := .Values.service }}
{{- $hasIPv6 := or (has "IPv6" ($service.ipFamilies | default list)) (contains "DualStack" ($service.ipFamilyPolicy | default "")) }}
{{- $address := ternary "[::]" "0.0.0.0" $hasIPv6 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "postern.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "postern.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "postern.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- with include "postern.serviceAccount" . }}
      serviceAccountName: {{ . }}
      {{- end }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automount }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds .Values.drain.seconds 5 }}
      {{- with concat .Values.image.pullSecrets .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - {{ ternary (dict "name" .) . (kindIs "string" .) | toJson }}
        {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        {{- $overNodes := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
        {{- range .Values.topologySpreadConstraints | default (list $overNodes) }}
        {{- $replicas := dict "labelSelector" (dict "matchLabels" (include "postern.selector" $ | fromYaml)) }}
        - {{ include "postern.overlay" (list $replicas .) }}
        {{- end }}
      {{- $user := dict "runAsUser" 10700 "runAsGroup" 10700 "fsGroup" 10700 "runAsNonRoot" true }}
      {{- $_ := set $user "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{ include "postern.overlay" (list $user .Values.podSecurityContext) }}
      containers:
        - name: postern
          image: {{ include "postern.image" . | quote }}
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            - serve
            - --policy=/etc/postern/postern.yaml
            - --listen={{ $address }}:3128
            - --admin={{ $address }}:9090
            - --workers={{ .Values.workers }}
            - --audit=-
            {{- with .Values.logLevel }}
            - --log-level={{ . }}
            {{- end }}
            {{- range .Values.proxyProtocolFrom }}
            - --proxy-protocol-from={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          {{- if or .Values.secrets.credentials .Values.extraEnvFrom }}
          envFrom:
            {{- with .Values.secrets.credentials }}
            - secretRef: {name: {{ . }}}
            {{- end }}
            {{- range .Values.extraEnvFrom }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: admin, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: admin, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: admin, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: "/readyz?exclude=state", port: admin, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
          resources: {{ toJson .Values.resources }}
          {{- $confined := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
          securityContext: {{ include "postern.overlay" (list $confined .Values.securityContext) }}
          volumeMounts:
            - {name: policy, mountPath: /etc/postern, readOnly: true}
            - {name: state, mountPath: /state}
            {{- range $role, $secret := .Values.secrets }}
            {{- if $secret }}
            - {name: {{ kebabcase $role }}, mountPath: /run/postern/{{ kebabcase $role }}, readOnly: true}
            {{- end }}
            {{- end }}
            {{- if .Values.teams }}
            - {name: teams, mountPath: /etc/postern/teams, readOnly: true}
            {{- end }}
            {{- if .Values.oidc.trustClusterCa }}
            - {name: cluster, mountPath: /run/postern/cluster, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: policy
          configMap: {name: {{ include "postern.name" . }}}
        - name: state
          emptyDir: {sizeLimit: 16Mi}
        {{- range $role, $secret := .Values.secrets }}
        {{- if $secret }}
        - name: {{ kebabcase $role }}
          secret: {secretName: {{ $secret }}, defaultMode: 0440}
        {{- end }}
        {{- end }}
        {{- if .Values.teams }}
        - name: teams
          projected:
            sources:
              - configMap: {name: {{ include "postern.name" . }}-teams}
              {{- /* One entry under one name, so that a team can neither write another's file nor hold up a pod. */}}
              {{- range $name, $team := .Values.teams }}
              {{- with $team.configMap }}
              - configMap:
                  name: {{ . }}
                  optional: true
                  items: [{key: {{ $team.key | default "profile.yaml" | quote }}, path: {{ $name }}.yaml}]
              {{- end }}
              {{- end }}
        {{- end }}
        {{- if .Values.oidc.trustClusterCa }}
        - name: cluster
          configMap: {name: kube-root-ca.crt}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
