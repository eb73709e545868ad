# The endpoints of models' APIs. shapes.yaml describes their bodies, and names the sources of both files.

# The first that fits holds. `model_after` stands before a model's name in the path.
endpoints:
  - hosts: [api.anthropic.com]
    paths: [/v1/messages/**, /v1/complete]
    shape: anthropic
  - hosts: ["bedrock-mantle.*.api.aws", "bedrock-runtime*.amazonaws.com", "*.githubcopilot.com"]
    paths: /**/v1/messages/**
    shape: anthropic
  - hosts: [api.openai.com, "*.api.openai.com", chatgpt.com, "*.chatgpt.com"]
    paths: /**/alpha/search
    shape: openai_search
  - hosts: [api.openai.com, "*.api.openai.com"]
    paths: [/v1/responses/**, /v1/chat/completions, /v1/completions, /v1/conversations/**, /v1/embeddings,
            /v1/moderations, /v1/images/**, /v1/batches, /v1/containers, /v1/realtime/**, /v1/decisions]
    shape: openai
  - hosts: [chatgpt.com, "*.chatgpt.com"]
    paths: [/backend-api/codex/responses/**, /backend-api/codex/images/**]
    shape: openai
  - hosts: ["bedrock-mantle.*.api.aws", "bedrock-runtime*.amazonaws.com", "*.githubcopilot.com",
            generativelanguage.googleapis.com, "*aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"]
    paths: [/**/chat/completions, /**/responses/**, /**/embeddings]
    shape: openai
  - hosts: ["bedrock-runtime*.amazonaws.com"]
    paths: /model/**
    shape: any_vendor
    model_after: /model/
  - hosts: &vertex ["*aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"]
    paths: /**/publishers/anthropic/models/count-tokens:*
    shape: anthropic
  - hosts: *vertex
    paths: ["/**/*:rawPredict", "/**/*:streamRawPredict"]
    shape: any_vendor
    model_after: models/
  - hosts: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com, "*aiplatform.googleapis.com",
            "aiplatform.*.rep.googleapis.com"]
    paths: ["/**/*GenerateContent*", "/**/*:*EmbedContent*", "/**/*:countTokens", "/**/*:computeTokens",
            "/**/*:predict*", "/**/cachedContents", "/**/interactions", "/**/batchPredictionJobs"]
    shape: gemini
    model_after: models/

# The dialects of gateways. `models.endpoints` can name the first three.
dialects:
  anthropic: {shape: anthropic}
  openai: {shape: openai}
  gemini: {shape: gemini, model_after: models/}
  bedrock: {shape: any_vendor, model_after: /model/}

# Paths at which no model writes. Their requests are judged, and cost nothing.
free: ["*/count_tokens", "*/count-tokens", "*/count-tokens:rawPredict", "*:countTokens", "*:computeTokens",
       "*/input_tokens", "*/cancel", "*/v1/moderations", "*/v1/conversations", "*/v1/conversations/*/items",
       "*/v1/containers", "*/client_secrets", "*/realtime/sessions"]

# A bucket's owner can log what is asked of it, so it is judged by its address on the web.
schemes: {"gs://": "https://storage.googleapis.com/", "s3://": "https://s3.amazonaws.com/"}
own_files: [generativelanguage.googleapis.com/*/files/*, generativelanguage.googleapis.com/files/*]
# These search the live web with no tool, and have no switch.
browsing_models: ["*-search-preview*", "*-search-api*"]
