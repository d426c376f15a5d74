{{/* Takes a list: the root context, then "node" or "proxy". */}}
{{- define "postlink.labels" -}}
app.kubernetes.io/name: postlink
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "postlink.pod" -}}
automountServiceAccountToken: false
# A Service's variables would begin with POSTLINK_, as settings do.
enableServiceLinks: false
terminationGracePeriodSeconds: 900
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 7420
  runAsGroup: 7420
  fsGroup: 7420
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "postlink.container" -}}
image: {{ required "set image to the one built from the Containerfile" .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# Kubernetes' gRPC probe does not speak TLS. A draining process closes its port.
readinessProbe:
  tcpSocket: {port: grpc}
  periodSeconds: 5
{{- end }}

{{/* haproxy.cfg, with the pods in place of its list of nodes. */}}
{{- define "postlink.haproxy" -}}
{{ regexReplaceAll "(?m)^  server .*\n" (.Files.Get "haproxy.cfg") "" | trim }}
{{- $name := printf "%s-node" .Release.Name }}
{{- range until (int .Values.node.replicas) }}
  server node{{ . }} {{ $name }}-{{ . }}.{{ $name }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}:7421
{{- end }}
{{ end }}
