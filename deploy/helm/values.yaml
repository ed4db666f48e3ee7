# Values for the open-telemetry/opentelemetry-collector chart: one ledger with a volume.
# Chart 0.170.0 renders them, and the Collector accepts the config. Untried on a cluster. See docs/install.md.

mode: statefulset
# Plain replicas each see a part of the evidence and give wrong verdicts. For more, see docs/scaling.md.
replicaCount: 1
fullnameOverride: workledger

# Build the Dockerfile, push the image, and set image.repository and image.tag.

resources:
  requests: {cpu: 500m, memory: 2Gi}
  limits: {memory: 2Gi}

podSecurityContext:
  runAsNonRoot: true
  fsGroup: 65532
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

statefulset:
  volumeClaimTemplates:
    - metadata: {name: ledger}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
extraVolumeMounts:
  - {name: ledger, mountPath: /var/lib/workledger}

# A large ledger takes a while to load, and to save.
startupProbe:
  httpGet: {port: 13133, path: /}
  periodSeconds: 5
  failureThreshold: 60
terminationGracePeriodSeconds: 120

ports:
  jaeger-compact: {enabled: false}
  jaeger-thrift: {enabled: false}
  jaeger-grpc: {enabled: false}
  zipkin: {enabled: false}
  verdicts: {enabled: true, containerPort: 8889, servicePort: 8889, protocol: TCP}

podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8889"
# With the Prometheus Operator, enable this instead.
podMonitor:
  enabled: false
  metricsEndpoints:
    - {port: verdicts, honorLabels: true}

# Unlike config, this is not merged with the chart's defaults, which name receivers that this build lacks.
alternateConfig:
  extensions:
    file_storage:
      directory: /var/lib/workledger
      create_directory: true
      fsync: true
    health_check:
      endpoint: ${env:MY_POD_IP}:13133
  receivers:
    otlp:
      protocols:
        grpc:
          endpoint: ${env:MY_POD_IP}:4317
        http:
          endpoint: ${env:MY_POD_IP}:4318
    nop: {}
  processors:
    memory_limiter:
      check_interval: 1s
      limit_mib: 1536
      spike_limit_mib: 256
    work_ledger:
      storage: file_storage
      output_pipelines: [metrics/verdicts, logs/verdicts]
      status:
        # kubectl port-forward workledger-0 8899
        endpoint: localhost:8899
  exporters:
    prometheus:
      endpoint: ${env:MY_POD_IP}:8889
      enable_open_metrics: true
    debug:
      verbosity: normal
      use_internal_logger: false
    nop: {}
  service:
    extensions: [file_storage, health_check]
    pipelines:
      # Replace nop with your backend's exporter in these three.
      traces: {receivers: [otlp], processors: [memory_limiter, work_ledger], exporters: [nop]}
      metrics: {receivers: [otlp], processors: [memory_limiter, work_ledger], exporters: [nop]}
      logs: {receivers: [otlp], processors: [memory_limiter, work_ledger], exporters: [nop]}
      metrics/verdicts: {receivers: [nop], processors: [work_ledger], exporters: [prometheus]}
      logs/verdicts: {receivers: [nop], processors: [work_ledger], exporters: [debug]}
