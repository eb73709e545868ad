# Gemini CLI, from the traffic and the program of 0.72.0. `./dev agents` shows what a later one lacks.
provider: gemini
rules:
  - allow:
      - POST https://generativelanguage.googleapis.com/*/interactions
      # Its client of the Live API doubles the slash.
      - GET https://generativelanguage.googleapis.com//ws/*.BidiGenerateContent
    on_secret: redact
  # Under a Google account: whose it is, its first use, its quota, and its organisation's settings.
  - allow:
      - GET https://www.googleapis.com/oauth2/v2/userinfo
      - POST https://cloudcode-pa.googleapis.com/v1internal:onboardUser
      - GET https://cloudcode-pa.googleapis.com/v1internal/operations/*
      - POST https://cloudcode-pa.googleapis.com/v1internal:retrieveUserQuota
      - POST https://cloudcode-pa.googleapis.com/v1internal:listExperiments
      - POST https://cloudcode-pa.googleapis.com/v1internal:fetchAdminControls
      - GET https://cloudcode-pa.googleapis.com/v1internal:getCodeAssistGlobalUserSetting
  # Telemetry and updates.
  - deny:
      - play.googleapis.com/log
      - cloudcode-pa.googleapis.com/v1internal:recordCodeAssistMetrics
      - GET */**/@google/gemini-cli/**
    quiet: unless-allowed
credentials:
  GEMINI_SIGN_IN:
    hosts: www.googleapis.com/oauth2/v2/userinfo
