# A Prometheus rule file, which the chart also ships as a PrometheusRule.
# Each rule drops the scrape's own labels, so that an alert is the same one under another operator pod.
groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelGroupRebalancing
        # increase() extrapolates, and would make a little more than 1 of a single rebalance.
        expr: round(sum by (namespace, name) (increase(evenkeel_group_unplanned_rebalances_total[10m]))) > 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} had {{ $value }} unplanned rebalances in 10 minutes"
          runbook_url: docs/runbook.md#evenkeelgrouprebalancing

      - alert: EvenkeelGroupStalled
        expr: |
          sum by (namespace, name) (evenkeel_group_partitions_by_health{health=~"STALL|STOP"}) > 0
          or max by (namespace, name) (evenkeel_group_stalled) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has a partition that does not move, or a fault that needs a person"
          runbook_url: docs/runbook.md#evenkeelgroupstalled

      - alert: EvenkeelGroupOverTargetDelay
        # A backlog that will soon be gone needs nobody, however old it is.
        expr: |
          max by (namespace, name) (evenkeel_group_delay_seconds > evenkeel_group_target_delay_seconds)
          unless on (namespace, name) evenkeel_group_catch_up_seconds < 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages for {{ $labels.namespace }}/{{ $labels.name }} wait {{ $value | humanizeDuration }}, which is over its target"
          runbook_url: docs/runbook.md#evenkeelgroupovertargetdelay

      - alert: EvenkeelRetentionAtRisk
        expr: max by (namespace, name) (evenkeel_group_findings{reason=~"RetentionAtRisk|MessagesLost"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Retention is about to delete, or has deleted, messages that {{ $labels.namespace }}/{{ $labels.name }} has not read"
          runbook_url: docs/runbook.md#evenkeelretentionatrisk

      - alert: EvenkeelOperatorBlind
        expr: |
          max by (namespace, name) (evenkeel_group_kafka_readable) == 0
          or absent(evenkeel_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ if $labels.name }}evenkeel cannot read Kafka for {{ $labels.namespace }}/{{ $labels.name }}{{ else }}No evenkeel operator is acting, or none is scraped{{ end }}"
          runbook_url: docs/runbook.md#evenkeeloperatorblind
