# SPDX-License-Identifier: GPL-2.0-only
# Example alerts for the metrics of "dperf-probe watch --prometheus". Set the limits to suit your
# disks, and list this file under rule_files in prometheus.yml. Stages and driver CPU are those of
# the requests that were stamped, so a limit on their rate scales them up to all requests.

groups:
  - name: dperf
    rules:
      - alert: DperfDiskIsSlow
        expr: >
          histogram_quantile(0.99, sum without (op)
            (rate(dperf_raw_disk_duration_seconds_bucket{op=~"read|write"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}: the disk itself takes over 100 ms for 1% of its requests"

      - alert: DperfRequestsWaitInTheHost
        expr: >
          sum without (op, stage) (rate(dperf_stage_seconds_total{stage=~"block|queue"}[5m]))
            > sum without (op, stage) (rate(dperf_stage_seconds_total{stage="device"}[5m]))
          and sum without (op, stage) (rate(dperf_stage_seconds_total{stage=~"block|queue"}[5m]))
            * sum without (op) (rate(dperf_requests_total[5m]))
            / sum without (op) (rate(dperf_stamped_requests_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}: requests wait longer in the block layer than in the disk"

      - alert: DperfDriverIsBusy
        expr: >
          sum without (op) (rate(dperf_driver_cpu_seconds_total[5m]))
            * sum without (op) (rate(dperf_requests_total[5m]))
            / sum without (op) (rate(dperf_stamped_requests_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}: its driver takes more than half a CPU"

      # The second part is for a disk that has failed before it was first scraped.
      - alert: DperfRequestsFail
        expr: >
          sum without (op) (increase(dperf_errors_total{op=~"read|write|flush"}[5m]) > 0
            or dperf_errors_total{op=~"read|write|flush"} > 0 unless dperf_errors_total offset 5m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }}: requests end with errors"

      - alert: DperfRequestHangs
        expr: dperf_oldest_request_age_seconds > 10
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }}: a request has been in flight for {{ $value }} s"

      - alert: DperfDriverRecovers
        expr: sum without (kind) (increase(dperf_incidents_total{kind=~"timeout|reset"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}: a request timed out, or the controller was reset"

      - alert: DperfDiskIsDead
        expr: dperf_disk_left_out > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} cannot be opened, and is not watched"

      - alert: DperfLosesEvents
        expr: increase(dperf_lost_events_total[5m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "dperf's stages miss some requests; raise --ring-size"

      - alert: DperfHasStopped
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?dperf.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: "dperf's metrics are over five minutes old; see systemctl status dperf-watch"
