apiVersion: v1
kind: Service
metadata:
  name: {{ include "postern.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "postern.labelsWith" (list . .Values.service.labels) | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  {{- range $field, $value := omit .Values.service "annotations" "labels" "port" "nodePort" }}
  {{- if or $value (kindIs "bool" $value) }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  selector:
    {{- include "postern.selector" . | nindent 4 }}
  ports:
    - name: proxy
      port: {{ .Values.service.port }}
      targetPort: proxy
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
---
# Apart, so that a load balancer for the proxy does not publish the admin port.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "postern.name" . }}-admin
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "postern.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "postern.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
