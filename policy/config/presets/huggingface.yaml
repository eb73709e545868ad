# Downloading models and datasets. No commit, upload or inference.
rules:
  - allow:
      - GET,HEAD https://huggingface.co
      - GET,HEAD https://*.huggingface.co
      - GET,HEAD https://hf.co
      - GET,HEAD https://*.hf.co
      - GET,HEAD {mirror}/**
      # These read, though by POST.
      - POST https://huggingface.co/api/*/*/paths-info/*
      - POST https://huggingface.co/api/*/*/*/paths-info/*
      - POST https://huggingface.co/api/*/*/*/paths-info/refs%2F*%2F*
      - POST https://huggingface.co/api/*/*/paths-info/refs%2F*%2F*
      - POST https://huggingface.co/api/*/*/*/paths-info/*%2F*
      - POST https://huggingface.co/api/buckets/*/*/paths-info
      - POST https://huggingface.co/*/*/info/lfs/objects/batch
      - POST https://huggingface.co/*/*/*/info/lfs/objects/batch
      - POST https://huggingface.co/*/*/git-upload-pack
      - POST https://huggingface.co/*/*/*/git-upload-pack
  # Xet storage takes a short-lived token, which the hub gives to the client.
  - allow:
      - GET,HEAD https://cas-server.xethub.hf.co
      - POST https://cas-server.xethub.hf.co/*/reconstructions
      - GET,HEAD https://cas-server.xethub-eu.hf.co
      - POST https://cas-server.xethub-eu.hf.co/*/reconstructions
    foreign: allow
  - deny:
      - huggingface.co/api/**/xet-write-token/**
      - "*.huggingface.co/api/**/xet-write-token/**"
      - hf.co/api/**/xet-write-token/**
      - "*.hf.co/api/**/xet-write-token/**"
      - "{mirror}/api/**/xet-write-token/**"
    reason: This would hand the agent a token that can upload.
credentials:
  HF_TOKEN:
    hosts:
      - huggingface.co
      - hf.co
      - "{main}/**"
    optional: true
logins:
  - hosts:
      - huggingface.co
      - "*.huggingface.co"
      - hf.co
      - "*.hf.co"
      - "{mirror}/**"
    cookies: token
