apiVersion: v2
name: postern
description: One egress gateway for many AI agents
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
