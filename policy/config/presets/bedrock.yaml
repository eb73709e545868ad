# Models on Amazon Bedrock, by the paths of @aws-sdk/client-bedrock-runtime and of Claude Code 2.1.358. Agents,
# knowledge bases and jobs that write to a bucket stay shut.
rules:
  # A model's id may be an ARN, with a slash in it.
  - allow:
      - POST https://bedrock-runtime.{region}.amazonaws.com/model/**/invoke
      - POST https://bedrock-runtime.{region}.amazonaws.com/model/**/invoke-with-response-stream
      - POST https://bedrock-runtime.{region}.amazonaws.com/model/**/converse
      - POST https://bedrock-runtime.{region}.amazonaws.com/model/**/converse-stream
      - POST https://bedrock-runtime.{region}.amazonaws.com/model/**/count-tokens
      # The same models, in Anthropic's and OpenAI's own forms.
      - POST https://bedrock-runtime.{region}.amazonaws.com/openai/v1/chat/completions
      - POST https://bedrock-runtime.{region}.amazonaws.com/openai/v1/responses/**
      - POST https://bedrock-mantle.{region}.api.aws/**/v1/messages/**
      - POST https://bedrock-mantle.{region}.api.aws/**/v1/chat/completions
      - POST https://bedrock-mantle.{region}.api.aws/**/v1/responses/**
    on_secret: redact
  - allow:
      - GET https://bedrock.{region}.amazonaws.com/inference-profiles/**
      - GET https://bedrock.{region}.amazonaws.com/foundation-models/**
      - GET https://bedrock-mantle.{region}.api.aws/**/v1/models/**
credentials:
  AWS_BEARER_TOKEN_BEDROCK:
    hosts: &hosts
      - bedrock-runtime.{region}.amazonaws.com
      - bedrock-mantle.{region}.api.aws
      - bedrock.{region}.amazonaws.com
    optional: true
  AWS: {from: {aws: {}}, hosts: *hosts, optional: true}
logins:
  - hosts: *hosts
    query: X-Amz-Credential
# From partitions.json in the AWS SDK. A wildcard would take in anyone's buckets.
each:
  region: [af-south-1, ap-east-1, ap-east-2, ap-northeast-1, ap-northeast-2, ap-northeast-3, ap-south-1, ap-south-2,
           ap-southeast-1, ap-southeast-2, ap-southeast-3, ap-southeast-4, ap-southeast-5, ap-southeast-6,
           ap-southeast-7, ca-central-1, ca-west-1, eu-central-1, eu-central-2, eu-north-1, eu-south-1, eu-south-2,
           eu-west-1, eu-west-2, eu-west-3, il-central-1, me-central-1, me-south-1, mx-central-1, sa-east-1,
           us-east-1, us-east-2, us-gov-east-1, us-gov-west-1, us-west-1, us-west-2]
