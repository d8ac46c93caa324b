# For `promtool test rules`. tests/e2e/monitoring.rs puts the chart's rules beside it.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: two unplanned rebalances fire, also across a change of leader; one does not, nor two far apart
    interval: 1m
    input_series:
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="twice"}
        values: 0x10 1x3 2x30
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="once"}
        values: 0x10 1x30
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="apart"}
        values: 0x2 1x11 2x30
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="restarted"}
        values: 5x10 0x30
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="handed-over", pod="a"}
        values: 0x10 1 1 stale
      - series: evenkeel_group_unplanned_rebalances_total{namespace="shop", name="handed-over", pod="b"}
        values: _x13 0 0 1x30
    alert_rule_test:
      - {eval_time: 14m, alertname: EvenkeelGroupRebalancing, exp_alerts: []}
      - eval_time: 19m
        alertname: EvenkeelGroupRebalancing
        exp_alerts:
          - exp_labels: {namespace: shop, name: twice, severity: warning}
            exp_annotations:
              summary: shop/twice had 2 unplanned rebalances in 10 minutes
              runbook_url: docs/runbook.md#evenkeelgrouprebalancing
          - exp_labels: {namespace: shop, name: handed-over, severity: warning}
            exp_annotations:
              summary: shop/handed-over had 2 unplanned rebalances in 10 minutes
              runbook_url: docs/runbook.md#evenkeelgrouprebalancing
      - {eval_time: 25m, alertname: EvenkeelGroupRebalancing, exp_alerts: []}

  - name: a stuck or stopped partition and a Stalled condition fire once they last; a slow partition does not
    interval: 1m
    input_series:
      - series: evenkeel_group_partitions_by_health{namespace="shop", name="stuck", health="STALL"}
        values: 0 1x9 0x5
      - series: evenkeel_group_partitions_by_health{namespace="shop", name="stopped", health="STOP"}
        values: 0 6x9 0x5
      - series: evenkeel_group_partitions_by_health{namespace="shop", name="slow", health="WARN"}
        values: 0 6x20
      - series: evenkeel_group_partitions_by_health{namespace="shop", name="brief", health="STALL"}
        values: 0 1x2 0x20
      - series: evenkeel_group_stalled{namespace="shop", name="stuck"}
        values: 0x20
      - series: evenkeel_group_stalled{namespace="shop", name="bad-release"}
        values: 0 1x9 0x5
    alert_rule_test:
      - {eval_time: 5m, alertname: EvenkeelGroupStalled, exp_alerts: []}
      - eval_time: 7m
        alertname: EvenkeelGroupStalled
        exp_alerts:
          - exp_labels: {namespace: shop, name: stuck, severity: critical}
            exp_annotations:
              summary: shop/stuck has a partition that does not move, or a fault that needs a person
              runbook_url: docs/runbook.md#evenkeelgroupstalled
          - exp_labels: {namespace: shop, name: stopped, severity: critical}
            exp_annotations:
              summary: shop/stopped has a partition that does not move, or a fault that needs a person
              runbook_url: docs/runbook.md#evenkeelgroupstalled
          - exp_labels: {namespace: shop, name: bad-release, severity: critical}
            exp_annotations:
              summary: shop/bad-release has a partition that does not move, or a fault that needs a person
              runbook_url: docs/runbook.md#evenkeelgroupstalled
      - {eval_time: 12m, alertname: EvenkeelGroupStalled, exp_alerts: []}

  - name: each group is held to its own target, and neither a burst nor a replay near its end fires
    interval: 1m
    input_series:
      - series: evenkeel_group_delay_seconds{namespace="shop", name="late"}
        values: 90x10
      - series: evenkeel_group_target_delay_seconds{namespace="shop", name="late"}
        values: 30x10
      - series: evenkeel_group_catch_up_seconds{namespace="shop", name="late"}
        values: 4000x10
      - series: evenkeel_group_delay_seconds{namespace="shop", name="replay"}
        values: 31536000x10
      - series: evenkeel_group_target_delay_seconds{namespace="shop", name="replay"}
        values: 30x10
      - series: evenkeel_group_catch_up_seconds{namespace="shop", name="replay"}
        values: 480-60x8
      - series: evenkeel_group_delay_seconds{namespace="shop", name="patient"}
        values: 90x10
      - series: evenkeel_group_target_delay_seconds{namespace="shop", name="patient"}
        values: 600x10
      - series: evenkeel_group_delay_seconds{namespace="shop", name="burst"}
        values: 90x3 2x7
      - series: evenkeel_group_target_delay_seconds{namespace="shop", name="burst"}
        values: 30x10
    alert_rule_test:
      - {eval_time: 4m, alertname: EvenkeelGroupOverTargetDelay, exp_alerts: []}
      - eval_time: 6m
        alertname: EvenkeelGroupOverTargetDelay
        exp_alerts:
          - exp_labels: {namespace: shop, name: late, severity: warning}
            exp_annotations:
              summary: Messages for shop/late wait 1m 30s, which is over its target
              runbook_url: docs/runbook.md#evenkeelgroupovertargetdelay

  - name: retention fires at once, stays one alert when the risk becomes a loss, and ends with the finding
    interval: 1m
    input_series:
      - series: evenkeel_group_findings{namespace="shop", name="old", reason="RetentionAtRisk"}
        values: _ 1 1 1 stale
      - series: evenkeel_group_findings{namespace="shop", name="old", reason="MessagesLost"}
        values: _x3 1 1 1 stale
      - series: evenkeel_group_findings{namespace="shop", name="other", reason="HotPartition"}
        values: 1x10
    alert_rule_test:
      - {eval_time: 0m, alertname: EvenkeelRetentionAtRisk, exp_alerts: []}
      - eval_time: 1m
        alertname: EvenkeelRetentionAtRisk
        exp_alerts:
          - exp_labels: {namespace: shop, name: old, severity: critical}
            exp_annotations:
              summary: Retention is about to delete, or has deleted, messages that shop/old has not read
              runbook_url: docs/runbook.md#evenkeelretentionatrisk
      - eval_time: 3m
        alertname: EvenkeelRetentionAtRisk
        exp_alerts:
          - exp_labels: {namespace: shop, name: old, severity: critical}
            exp_annotations:
              summary: Retention is about to delete, or has deleted, messages that shop/old has not read
              runbook_url: docs/runbook.md#evenkeelretentionatrisk
      - {eval_time: 7m, alertname: EvenkeelRetentionAtRisk, exp_alerts: []}

  - name: an unreadable group fires, and so does an operator with no leader or no scrape; a standby does not
    interval: 1m
    input_series:
      - series: evenkeel_group_kafka_readable{namespace="shop", name="cut-off"}
        values: 0x7 stale
      - series: evenkeel_group_kafka_readable{namespace="shop", name="blip"}
        values: 1 0 0 1x4 stale
      - series: evenkeel_leader{namespace="evenkeel", pod="a"}
        values: 1x7 stale
      - series: evenkeel_leader{namespace="evenkeel", pod="b"}
        values: 0x15 stale
    alert_rule_test:
      - {eval_time: 4m, alertname: EvenkeelOperatorBlind, exp_alerts: []}
      - eval_time: 6m
        alertname: EvenkeelOperatorBlind
        exp_alerts:
          - exp_labels: {namespace: shop, name: cut-off, severity: critical}
            exp_annotations:
              summary: evenkeel cannot read Kafka for shop/cut-off
              runbook_url: docs/runbook.md#evenkeeloperatorblind
      - eval_time: 14m
        alertname: EvenkeelOperatorBlind
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No evenkeel operator is acting, or none is scraped
              runbook_url: docs/runbook.md#evenkeeloperatorblind
      - eval_time: 25m
        alertname: EvenkeelOperatorBlind
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No evenkeel operator is acting, or none is scraped
              runbook_url: docs/runbook.md#evenkeeloperatorblind
