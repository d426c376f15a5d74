# For `promtool test rules`. Each instance has one fault, but for "healthy".
rule_files: [../../deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="postlink",instance="healthy"}', values: 1+0x60}
      - {series: 'postlink_jobs_total{instance="healthy"}', values: 0+100x60}
      - {series: 'postlink_refusals_total{instance="healthy"}', values: 0+1x60}
      - {series: 'postlink_store_failures_total{instance="healthy"}', values: 0+0x50 1+0x10}
      - {series: 'postlink_worker_crashes_total{instance="healthy"}', values: 0+0x50 1+0x10}
      - {series: 'postlink_damaged_entries_total{instance="healthy"}', values: 2+0x60}
      - {series: 'postlink_queue_length{instance="healthy"}', values: 0+0x50 2000+0x10}
      - {series: 'postlink_evictions_total{instance="healthy"}', values: 0+1x60}
      - {series: 'postlink_store_read_bytes_total{instance="healthy"}', values: 0+1x60}
      - {series: 'postlink_cache_max_bytes{instance="healthy"}', values: 1000+0x60}
      - {series: 'up{job="postlink",instance="down"}', values: 0+0x60}
      - {series: 'postlink_store_failures_total{instance="store"}', values: 0+1x60}
      - {series: 'postlink_worker_crashes_total{instance="crashes"}', values: 0+1x60}
      - {series: 'postlink_damaged_entries_total{instance="disk"}', values: 0+0x50 1+0x10}
      - {series: 'postlink_jobs_total{instance="refuses"}', values: 0+0x60}
      - {series: 'postlink_refusals_total{instance="refuses"}', values: 0+1x60}
      - {series: 'postlink_queue_length{instance="busy"}', values: 500+0x60}
      - {series: 'postlink_evictions_total{instance="small"}', values: 0+1x60}
      - {series: 'postlink_store_read_bytes_total{instance="small"}', values: 0+100x60}
      - {series: 'postlink_cache_max_bytes{instance="small"}', values: 1000+0x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="PostlinkNodeDown",instance="down"}', value: 1}
          - {labels: '{alertname="PostlinkStoreFailing",instance="store"}', value: 1}
          - {labels: '{alertname="PostlinkWorkersCrashing",instance="crashes"}', value: 1}
          - {labels: '{alertname="PostlinkDamagedEntries",instance="disk"}', value: 1}
          - {labels: '{alertname="PostlinkRefusingCalls",instance="refuses"}', value: 1}
          - {labels: '{alertname="PostlinkQueueLong",instance="busy"}', value: 1}
          - {labels: '{alertname="PostlinkCacheTooSmall",instance="small"}', value: 1}
  - interval: 1m
    input_series:
      - {series: 'up{job="postlink",instance="down"}', values: 0+0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="PostlinkFarmDown"}', value: 1}
