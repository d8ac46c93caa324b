apiVersion: v2
name: evenkeel
description: A Kubernetes operator that runs Kafka consumer groups
type: application
version: 0.2.2
appVersion: 0.2.2
kubeVersion: ">=1.33.0-0"
keywords: [kafka, operator, autoscaling]
