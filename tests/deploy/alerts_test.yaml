rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - name: a healthy fleet is quiet, with one replica draining, old refusals and a few upstream errors
    interval: 1m
    input_series:
      - {series: 'up{job="postern", instance="a"}', values: 1x30}
      - {series: 'up{job="postern", instance="b"}', values: 0x30}
      - {series: 'postern_ready{instance="a"}', values: 1x24 0x5}
      - {series: 'postern_requests_total{reason="allowed"}', values: 0+100x30}
      - {series: 'postern_requests_total{reason="no_rule"}', values: 0+50x30}
      - {series: 'postern_requests_total{reason="upstream_error"}', values: 0+2x30}
      - {series: 'postern_requests_total{reason="secret_detected"}', values: 3x30}
      - {series: 'postern_requests_total{reason="state_unavailable"}', values: 0x28 9x1}
      - {series: 'postern_reloads_total{result="ok"}', values: 0+1x30}
      - {series: 'postern_reloads_total{result="failed"}', values: 1x30}
      - {series: postern_connections, values: 13000x30}
      - {series: postern_held_requests, values: 0x27 1x2}
      - {series: postern_state_up, values: 1x29 0}
      - {series: 'postern_credential_failing{credential="A"}', values: 0x27 1x2}
      - {series: postern_ca_expiry_timestamp_seconds, values: 2678400x30}  # 31 days
      - {series: postern_memory_bytes, values: 800x26 990x3}
      - {series: postern_memory_limit_bytes, values: 1000x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="postern"}', values: 0x30}
      - {series: postern_ready, values: 0x30}
      - {series: 'postern_requests_total{reason="allowed"}', values: 0+100x30}
      - {series: 'postern_requests_total{reason="upstream_tls"}', values: 0+10x30}
      - {series: 'postern_requests_total{reason="state_unavailable"}', values: 0+1x30}
      - {series: 'postern_requests_total{reason="overloaded"}', values: 0+1x30}
      - {series: 'postern_requests_total{reason="credential_scope"}', values: 1x27 2x2}
      - {series: 'postern_requests_total{reason="secret_detected"}', values: _x27 1x3}  # the first ever
      - {series: 'postern_reloads_total{result="failed"}', values: 0x25 1x4}
      - {series: postern_connections, values: 14000x30}
      - {series: postern_held_requests, values: 1x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="PosternDown"}', value: 1}
          - {labels: '{alertname="PosternNotReady"}', value: 1}
          - {labels: '{alertname="PosternUnavailable"}', value: 2}
          - {labels: '{alertname="PosternUpstreamFailures"}', value: 1}
          - {labels: '{alertname="PosternLeakStopped"}', value: 2}
          - {labels: '{alertname="PosternPolicyRejected"}', value: 1}
          - {labels: '{alertname="PosternConnectionsHigh"}', value: 1}
          - {labels: '{alertname="PosternApprovalsWaiting"}', value: 1}

  - name: the store, a credential and memory each name what has failed, and nothing else
    interval: 1m
    input_series:
      - {series: 'postern_state_up{instance="a"}', values: 1x7 0x2}
      - {series: 'postern_state_up{instance="b"}', values: 1x10}
      - {series: 'postern_credential_failing{job="postern", instance="a", credential="BAD"}', values: 1x10}
      - {series: 'postern_credential_failing{job="postern", instance="b", credential="BAD"}', values: 0x10}
      - {series: 'postern_credential_failing{job="postern", instance="a", credential="GOOD"}', values: 0x10}
      - {series: 'postern_memory_bytes{instance="a"}', values: 900x10}
      - {series: 'postern_memory_limit_bytes{instance="a"}', values: 1000x10}
      - {series: 'postern_memory_bytes{instance="b"}', values: 900x10}
      - {series: 'postern_memory_limit_bytes{instance="b"}', values: 2000x10}
    alert_rule_test:
      - alertname: PosternStoreAway
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a cannot read or write its store, and refuses agents with tokens after limits.state_grace.
      - alertname: PosternCredentialFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: postern, credential: BAD}
            exp_annotations: {summary: BAD cannot be fetched; the audit's fetch lines say why.}
      - alertname: PosternMemoryHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a holds 90% of limits.memory.}

  - name: a CA warns at 30 days, and is critical from 7 days on, also once it has ended
    interval: 1m
    input_series:
      - {series: 'postern_ca_expiry_timestamp_seconds{job="29d"}', values: 2505600x10}
      - {series: 'postern_ca_expiry_timestamp_seconds{job="6d", instance="a"}', values: 518400x10}
      - {series: 'postern_ca_expiry_timestamp_seconds{job="6d", instance="renewed"}', values: 31536000x10}
      - {series: 'postern_ca_expiry_timestamp_seconds{job="ended"}', values: 60x10}
    promql_expr_test:
      - expr: count by (job, severity) (ALERTS{alertname="PosternCaExpiring", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{job="29d", severity="warning"}', value: 1}
          - {labels: '{job="6d", severity="critical"}', value: 1}
          - {labels: '{job="ended", severity="critical"}', value: 1}
