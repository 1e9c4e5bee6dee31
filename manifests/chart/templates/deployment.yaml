{{- $selector := include "upgrade-guard.selector" . }}
{{- $mounted := ne .Values.certificate.source "self" }}
{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
  {{- fail "on the host network port 10250 is the kubelet's: set port to another" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "upgrade-guard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{ $selector }}
  template:
    metadata:
      labels: {{ include "upgrade-guard.labelsWith" (list . .Values.podLabels) }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: upgrade-guard
      {{- range list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "hostNetwork" }}
      {{- if get $.Values . }}
      {{ . }}: {{ get $.Values . | toJson }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ $selector }}
        {{- end }}
      {{- end }}
      {{- $pod := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{ mergeOverwrite $pod (.Values.podSecurityContext | default dict) | toJson }}
      containers:
        - name: upgrade-guard
          image: {{ include "upgrade-guard.image" . | quote }}
          args:
            - serve
            - --shutdown-delay=10s
            {{- if ne .Values.mode "enforce" }}
            - --mode={{ .Values.mode }}
            {{- end }}
            {{- if ne (int .Values.port) 10250 }}
            - --listen=0.0.0.0:{{ .Values.port }}
            {{- end }}
            {{- if ne (int .Values.probePort) 8080 }}
            - --probe-listen=0.0.0.0:{{ .Values.probePort }}
            {{- end }}
            {{- if $mounted }}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
            - {name: probes, containerPort: {{ .Values.probePort }}}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          {{- $container := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
          securityContext: {{ mergeOverwrite $container (.Values.securityContext | default dict) | toJson }}
      {{- if $mounted }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: upgrade-guard-serving}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "upgrade-guard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ $selector }}
