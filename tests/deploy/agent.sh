#!/bin/sh
# Stands in for `claude` in the guides: one request with its key, and one that no rule allows.
echo "the agent's key is $ANTHROPIC_API_KEY"
curl -sS --max-time 20 -H "X-Api-Key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/models
curl -sS --max-time 20 https://example.com/
# A pod must last long enough for the kubelet to report it as ready.
if [ -n "${KUBERNETES_SERVICE_HOST:-}" ]; then sleep 5; fi
