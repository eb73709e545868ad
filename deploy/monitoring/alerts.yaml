groups:
  - name: postern
    rules:
      - alert: PosternDown
        expr: absent(up{job="postern"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers, so agents reach nothing.
      - alert: PosternNotReady
        # Longer than a replica takes to drain.
        expr: postern_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready; its /readyz says why."
      - alert: PosternUnavailable
        expr: sum by (reason) (rate(postern_requests_total{reason=~".+_unavailable|overloaded"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Requests are refused with {{ $labels.reason }}."
      - alert: PosternStoreAway
        expr: postern_state_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read or write its store, and refuses agents with tokens after limits.state_grace."
      - alert: PosternCredentialFailing
        expr: max by (job, credential) (postern_credential_failing) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.credential }} cannot be fetched; the audit's fetch lines say why."
      - alert: PosternCaExpiring
        expr: min by (job) (postern_ca_expiry_timestamp_seconds) - time() < 30 * 86400 >= 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: The CA ends within 30 days. Give the agents its successor.
      - alert: PosternCaExpiring
        expr: min by (job) (postern_ca_expiry_timestamp_seconds) - time() < 7 * 86400
        labels: {severity: critical}
        annotations:
          summary: The CA ends within 7 days, or has ended, and HTTPS ends with it.
      - alert: PosternMemoryHigh
        # Requests with a body are refused from 15/16 on.
        expr: postern_memory_bytes / (postern_memory_limit_bytes > 0) > 0.85
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of limits.memory."
      - alert: PosternUpstreamFailures
        expr: |
          sum(rate(postern_requests_total{reason=~"upstream_.+"}[5m])) / sum(rate(postern_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of requests fail at their origins.
      - alert: PosternLeakStopped
        # A series begins with its first refusal, which increase() alone would miss.
        expr: |
          sum by (reason) (
            increase(postern_requests_total{reason=~"secret_detected|credential_scope|foreign_credential"}[10m]) > 0
            or
            (
              postern_requests_total{reason=~"secret_detected|credential_scope|foreign_credential"} > 0
              unless postern_requests_total offset 10m
            )
          )
        labels: {severity: warning}
        annotations:
          summary: "A request was refused with {{ $labels.reason }}; the audit names the agent."
      - alert: PosternPolicyRejected
        expr: increase(postern_reloads_total{result="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has kept its old policy, and may not start again with the new one."
      - alert: PosternConnectionsHigh
        # 80% of the default limits.connections.
        expr: postern_connections > 0.8 * 16384
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit of connections."
      - alert: PosternApprovalsWaiting
        expr: sum(postern_held_requests) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: Requests have been waiting for a person for ten minutes.
