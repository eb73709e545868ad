# OpenAI's API, for the SDKs and Codex. Files, fine-tuning and administration stay shut.
rules:
  - allow:
      - POST https://api.openai.com/v1/chat/completions
      - POST https://api.openai.com/v1/embeddings
      - POST https://api.openai.com/v1/moderations
      - GET https://api.openai.com/v1/models/**
      # GET opens a WebSocket, or fetches a response that ran in the background.
      - GET,POST https://api.openai.com/v1/responses/**
      - GET https://api.openai.com/v1/realtime
    on_secret: redact
  # Codex under a ChatGPT plan.
  - allow:
      - GET,POST https://{plan}/backend-api/codex/responses/**
      - GET https://{plan}/backend-api/codex/models
    on_secret: redact
  # Signing in to that plan, by browser or by device code.
  - allow:
      - POST https://auth.openai.com/oauth/token
      - POST https://auth.openai.com/api/accounts/deviceauth/usercode
      - POST https://auth.openai.com/api/accounts/deviceauth/token
credentials:
  OPENAI_API_KEY: {hosts: api.openai.com, optional: true}
  CODEX_API_KEY: {hosts: api.openai.com, optional: true}
  OPENAI_SIGN_IN:
    hosts: &hosts
      - "{plan}"
      - api.openai.com
    capture:
      url: [https://auth.openai.com/oauth/token, https://auth.openai.com/oauth/revoke]
      fields: [access_token, refresh_token, id_token]
logins:
  - hosts: *hosts
    cookies: __Secure-next-auth.session-token
    # The realtime client of the Node SDK (src/realtime/websocket.ts) has no headers to put its key in.
    subprotocols: openai-insecure-api-key.
each:
  # Codex moves to the host of its workspace.
  plan: [chatgpt.com, eu.chatgpt.com, gov.chatgpt.com, us.chatgpt.com]
