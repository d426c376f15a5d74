# Prometheus rules for nodes that are scraped under the job name "postlink".
groups:
  - name: postlink
    rules:
      - alert: PostlinkFarmDown
        expr: absent(up{job="postlink"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No node answers, so every client links by itself.
      - alert: PostlinkNodeDown
        expr: up{job="postlink"} == 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The node has been away for longer than a drain may take.
      - alert: PostlinkStoreFailing
        expr: increase(postlink_store_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests to the shared store fail. The node's log has the cause.
      - alert: PostlinkWorkersCrashing
        expr: increase(postlink_worker_crashes_total[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: Workers crash or hang. Check POSTLINK_MEMORY and the node's log.
      - alert: PostlinkDamagedEntries
        expr: increase(postlink_damaged_entries_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Entries failed their check and were dropped. Check the disk and the store.
      - alert: PostlinkRefusingCalls
        expr: rate(postlink_refusals_total[5m]) > 0.1 * rate(postlink_jobs_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Many calls are refused. Look for a wrong token, release or toolchain in the log.
      - alert: PostlinkQueueLong
        expr: postlink_queue_length > 100
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Work has been waiting for half an hour. Add nodes or cores.
      - alert: PostlinkCacheTooSmall
        expr: >-
          increase(postlink_evictions_total[1h]) > 0 and on (job, instance)
          increase(postlink_store_read_bytes_total[1h]) > postlink_cache_max_bytes
        labels: {severity: info}
        annotations:
          summary: The node refills its whole cache within an hour. Raise POSTLINK_MAX_SIZE.
