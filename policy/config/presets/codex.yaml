# Codex, from the traffic and the program of 0.182.0. `./dev agents` shows what a later one lacks.
provider: openai
rules:
  # Its own web search and image tool, and the hosts that keep data in one region.
  - allow:
      - POST https://{plan}/backend-api/codex/alpha/search
      - POST https://{plan}/backend-api/codex/images/generations
      - POST https://{plan}/backend-api/codex/images/edits
      - POST https://api.openai.com/v1/alpha/search
      - POST https://{region}.api.openai.com/v1/alpha/search
      - GET,POST https://{region}.api.openai.com/v1/responses/**
      - GET https://{region}.api.openai.com/v1/models/**
    on_secret: redact
  # Under a plan: the account, its organisation's settings, what is left of its limits, and signing out.
  - allow:
      - GET https://{plan}/backend-api/wham/accounts/check
      - GET https://{plan}/backend-api/wham/config/bundle
      - GET https://{plan}/backend-api/wham/settings/user
      - GET https://{plan}/backend-api/wham/usage
      - POST https://auth.openai.com/oauth/revoke
  - deny:
      # Telemetry, experiments and notices.
      - ab.chatgpt.com
      - "{plan}/backend-api/codex/analytics-events/**"
      - "{plan}/backend-api/wham/statsig/**"
      - "{plan}/backend-api/wham/rate-limit-reset-credits"
      - "{plan}/backend-api/wham/security-setup"
      - "{plan}/backend-api/wham/workspace-messages"
      # The account's connectors, which would be ways out, and plugins.
      - "{plan}/backend-api/ps/**"
      - "{plan}/backend-api/connectors/**"
      - "{plan}/backend-api/plugins/**"
      - github.com/openai/plugins.git/**
      - api.github.com/repos/openai/plugins/**
      - codeload.github.com/openai/plugins/**
      # Updates.
      - api.github.com/repos/openai/codex/releases/**
      - raw.githubusercontent.com/openai/codex/main/announcement_tip.toml
      - formulae.brew.sh/api/cask/codex.json
      - GET */**/@openai/codex
    quiet: unless-allowed
credentials:
  OPENAI_API_KEY:
    hosts: &key-hosts
      # It asks the plan's host for the list of models, whatever it has signed in with.
      - "{plan}/backend-api/codex/models"
      - "{region}.api.openai.com"
  CODEX_API_KEY: {hosts: *key-hosts}
  OPENAI_SIGN_IN:
    hosts:
      - "{region}.api.openai.com"
logins:
  - hosts:
      - "{region}.api.openai.com"
each:
  region: [eu, us]
  plan: [chatgpt.com, eu.chatgpt.com, gov.chatgpt.com, us.chatgpt.com]
