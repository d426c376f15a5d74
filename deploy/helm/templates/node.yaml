{{- $labels := include "postlink.labels" (list . "node") | fromYaml | toJson }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-node
  labels: {{ $labels }}
spec:
  serviceName: {{ .Release.Name }}-node
  replicas: {{ .Values.node.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9420"
    spec:
      {{- include "postlink.pod" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.node.nodeSelector }}
      containers:
        - name: node
          {{- include "postlink.container" . | nindent 10 }}
          command: [postlinkd]
          args:
            - --dir=/var/cache/postlink/node
            - --listen=0.0.0.0:7421
            - --metrics=0.0.0.0:9420
            - --toolchain=/opt/dpcpp
            - --tls-cert=/etc/postlink/node.crt
            - --tls-key=/etc/postlink/node.key
            - --client-ca=/etc/postlink/ca.crt
            - --access=/etc/postlink/access
            {{- with .Values.store.url }}
            - {{ printf "--store=%s" . | quote }}
            {{- end }}
            {{- range .Values.node.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POSTLINK_JOBS, value: {{ quote .Values.node.jobs }}}
            - {name: POSTLINK_MEMORY, value: {{ quote .Values.node.memory }}}
            - {name: POSTLINK_MAX_SIZE, value: {{ quote .Values.node.maxSize }}}
          {{- with .Values.store.secret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: grpc, containerPort: 7421}
            - {name: metrics, containerPort: 9420}
          resources: {{ toJson .Values.node.resources }}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/postlink}
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/postlink, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: secrets
          secret:
            secretName: {{ quote .Values.secret }}
            defaultMode: 0440
            items:
              {{- range list "ca.crt" "node.crt" "node.key" "access" }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
  volumeClaimTemplates:
    - metadata: {name: cache}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.node.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.node.storage }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-node
  labels: {{ $labels }}
spec:
  clusterIP: None
  # The proxy checks the nodes itself, and needs their names while they drain.
  publishNotReadyAddresses: true
  selector: {{ $labels }}
  ports:
    - {name: grpc, port: 7421}
    - {name: metrics, port: 9420}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-node
  labels: {{ $labels }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ $labels }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-node
  labels: {{ $labels }}
spec:
  podSelector:
    matchLabels: {{ $labels }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchLabels: {{ include "postlink.labels" (list . "proxy") | fromYaml | toJson }}
    - ports: [{port: metrics}]
