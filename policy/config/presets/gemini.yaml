# The Gemini API, for the SDKs and Gemini CLI. Uploads, caches and tuning stay shut.
rules:
  - allow:
      - POST https://generativelanguage.googleapis.com/*/models/*:generateContent
      - POST https://generativelanguage.googleapis.com/*/models/*:streamGenerateContent
      - POST https://generativelanguage.googleapis.com/*/models/*:countTokens
      - POST https://generativelanguage.googleapis.com/*/models/*:embedContent
      - POST https://generativelanguage.googleapis.com/*/models/*:batchEmbedContents
      - GET https://generativelanguage.googleapis.com/*/models/**
      # For clients of OpenAI's API.
      - POST https://generativelanguage.googleapis.com/*/openai/chat/completions
      - POST https://generativelanguage.googleapis.com/*/openai/embeddings
      # The Live API's WebSocket.
      - GET https://generativelanguage.googleapis.com/ws/*.BidiGenerateContent
    on_secret: redact
  # Gemini CLI under a Google account.
  - allow:
      - POST https://cloudcode-pa.googleapis.com/v1internal:loadCodeAssist
      - POST https://cloudcode-pa.googleapis.com/v1internal:generateContent
      - POST https://cloudcode-pa.googleapis.com/v1internal:streamGenerateContent
      - POST https://cloudcode-pa.googleapis.com/v1internal:countTokens
    on_secret: redact
  # Signing in to that account, and checking the token.
  - allow:
      - POST https://oauth2.googleapis.com/token
      - POST https://oauth2.googleapis.com/tokeninfo
credentials:
  GEMINI_API_KEY: {hosts: generativelanguage.googleapis.com, in: query, optional: true}
  GOOGLE_API_KEY: {hosts: generativelanguage.googleapis.com, in: query, optional: true}
  GEMINI_SIGN_IN:
    hosts: [cloudcode-pa.googleapis.com, oauth2.googleapis.com/tokeninfo]
    capture: {url: https://oauth2.googleapis.com/token, fields: [access_token, refresh_token, id_token]}
logins:
  # Google's APIs take each of these in place of a header.
  - hosts: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com]
    query: [key, $key, access_token, oauth_token, bearer_token]
