{{- $labels := include "postlink.labels" (list . "proxy") | fromYaml | toJson }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-proxy
  labels: {{ $labels }}
data:
  haproxy.cfg: |
    {{- include "postlink.haproxy" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-proxy
  labels: {{ $labels }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations:
        # So that a new list of nodes restarts the proxies.
        checksum/config: {{ include "postlink.haproxy" . | sha256sum }}
    spec:
      {{- include "postlink.pod" . | nindent 6 }}
      containers:
        - name: proxy
          {{- include "postlink.container" . | nindent 10 }}
          command: [haproxy, -W, -db, -f, /etc/postlink/haproxy.cfg]
          ports:
            - {name: grpc, containerPort: 7420}
          resources: {{ toJson .Values.proxy.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/postlink, readOnly: true}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: {{ .Release.Name }}-proxy}
              - secret:
                  name: {{ quote .Values.secret }}
                  items:
                    {{- range list "ca.crt" "proxy.crt" "proxy.key" }}
                    - {key: {{ . }}, path: {{ . }}}
                    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{ $labels }}
spec:
  type: {{ .Values.proxy.serviceType }}
  selector: {{ $labels }}
  ports:
    - {name: grpc, port: 7420}
