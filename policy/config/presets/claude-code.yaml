# Claude Code, from the traffic and the program of 2.1.361. `./dev agents` shows what a later one lacks.
provider: anthropic
rules:
  # Its organisation's managed settings, the check before each WebFetch, /usage, and signing in and out.
  - allow:
      - GET https://api.anthropic.com/api/claude_code/settings
      - GET https://api.anthropic.com/api/claude_code/policy_limits
      - GET https://api.anthropic.com/api/web/domain_info
      - GET https://api.anthropic.com/api/oauth/usage
      - GET https://api.anthropic.com/api/claude_cli_profile
      - POST https://api.anthropic.com/api/oauth/claude_cli/create_api_key
      - POST https://platform.claude.com/v1/oauth/token/revoke
  - deny:
      # Telemetry, experiments and notices.
      - api.anthropic.com/api/eval/*
      - api.anthropic.com/api/eval-authed/*
      - api.anthropic.com/api/event_logging/**
      - api.anthropic.com/api/claude_cli/bootstrap
      - api.anthropic.com/api/claude_code_*
      - api.anthropic.com/api/claude_code/metrics
      - api.anthropic.com/api/claude_code/organizations/metrics_enabled
      - api.anthropic.com/api/organization/claude_code_first_token_date
      - api.anthropic.com/api/oauth/account/**
      - api.anthropic.com/api/frame/contract/*
      - http-intake.logs.us5.datadoghq.com
      - browser-intake-us5-datadoghq.com
      # The account's connectors, which would be ways out, and the directories of them and of plugins.
      - api.anthropic.com/v1/mcp_servers
      - api.anthropic.com/api/artifacts/mcp
      - api.anthropic.com/api/directory/*
      - github.com/anthropics/claude-plugins-official.git/**
      - storage.googleapis.com/*/plugin-stats/**
      # Updates. It asks npm too, at whichever registry.
      - downloads.claude.ai
      - raw.githubusercontent.com/anthropics/claude-code/**/CHANGELOG.md
      - GET */**/@anthropic-ai/claude-code
      - GET */npm
    quiet: unless-allowed
credentials:
  # A sign-in to the Console ends in a key.
  ANTHROPIC_CONSOLE_KEY:
    hosts: api.anthropic.com
    capture: {url: https://api.anthropic.com/api/oauth/claude_cli/create_api_key, fields: [raw_key]}
