# Token formats. One pass looks for all the prefixes; RE2 then matches `rest` right after one.
#
#   name         the detector's name in refusals, the audit and metrics; permanent
#   source       what the entry was checked against: a repository and a path, or an address. It is the
#                provider's own unless it starts with "scanner". "(prefix)": it shows how a token starts,
#                but not its length. "unconfirmed": none was found. It may not show every one of the prefixes
#   prefixes     fixed and public: how such a token starts
#   rest         what follows. If it has a group, that is the secret part
#   also         characters that `rest` can match beyond letters, digits, _ and -
#   reach        the most that `rest` is shown (default 255)
#   any_case     the prefixes match in any letter case
#   whole_word   for a prefix that random text can hold: the token must not touch other word characters
#   mixed_case   the secret part must have capitals and small letters, which a hash does not
#   checksum     crc32_base62: the last six characters are the CRC-32 of those before them
#                crc32_hex: the last eight are the CRC-32, lowest byte first, of all before the _
#   password     the secret part is chosen by a person, and must look like one in use (see heuristics.h)
#   guess        it is not precise enough to stop anything, and is only recorded
#   proxy_login  it counts only if the policy would take it as a proxy password
#   random       the secret part must look drawn at random, since little else tells it from a name
#   before       how many letters and digits before the prefix belong to the token
#   lines        in place of `rest`: a private key's base64 starts `after` the prefix, or lies `around` it
#   sample       text that marks the provider's documentation samples
#   hosts        the provider, where such a token in an auth header only warns
#   placeholder  the shape of `rest` for stand-ins: {a:N} letters and digits, {l:N} letters,
#                {u:N} capitals, {d:N} digits, {h:N} hexadecimal
#
# Stored stand-ins depend on `placeholder` and on the prefixes beside it, so a new prefix gets a new entry.
# No format matches a token that has few different characters, counts up or says "example".

# ---- Models ----

- name: anthropic_key
  source: platform.claude.com/docs/en/manage-claude/admin-api-keys (prefix)
  prefixes: [sk-ant-api03-, sk-ant-admin01-, sk-ant-oat01-, sk-ant-ort01-]
  rest: '[\w-]{80,}'
  hosts: ["*.anthropic.com", claude.ai, "*.claude.com"]
  placeholder: "{a:93}AA"

- name: anthropic_enterprise_key
  source: platform.claude.com/docs/en/manage-claude/admin-api-keys (prefix)
  prefixes: sk-ant-api01-
  rest: '[\w-]{80,}'
  mixed_case: true
  hosts: ["*.anthropic.com", claude.ai, "*.claude.com"]

- name: anthropic_user_key
  source: unconfirmed
  prefixes: sk-ant-usr-
  rest: '[\w-]{80,}'
  mixed_case: true
  hosts: ["*.anthropic.com", claude.ai, "*.claude.com"]

- name: anthropic_session_key
  source: unconfirmed
  prefixes: [sk-ant-sid01-, sk-ant-sid02-]
  rest: '[\w-]{80,}'
  mixed_case: true
  hosts: [claude.ai, "*.claude.com"]
  placeholder: "{a:93}AA"

- name: openai_key
  source: scanner trufflesecurity/trufflehog pkg/detectors/openai
  prefixes: [sk-proj-, sk-svcacct-, sk-admin-]
  rest: '[\w-]{40,}'
  mixed_case: true
  hosts: ["*.openai.com", chatgpt.com]
  placeholder: "{a:74}T3BlbkFJ{a:74}"

- name: openai_user_key
  source: scanner github.com/mongodb/kingfisher/pull/68 (prefix)
  prefixes: sk-None-
  rest: '[\w-]{40,}'
  whole_word: true
  mixed_case: true
  hosts: ["*.openai.com", chatgpt.com]

- name: openai_service_key
  source: scanner trufflesecurity/trufflehog pkg/detectors/openai
  prefixes: sk-service-
  rest: '[\w-]{40,}'
  whole_word: true
  mixed_case: true
  hosts: ["*.openai.com", chatgpt.com]

- name: openai_legacy_key
  source: scanner trufflesecurity/trufflehog pkg/detectors/openai
  prefixes: sk-
  rest: '[[:alnum:]]{20}T3BlbkFJ[[:alnum:]]{20}'
  reach: 48
  hosts: ["*.openai.com"]
  placeholder: "{a:20}T3BlbkFJ{a:20}"

- name: openrouter_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: sk-or-v1-
  rest: '[0-9a-f]{64}'
  hosts: openrouter.ai
  placeholder: "{h:64}"

- name: groq_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: gsk_
  rest: '[[:alnum:]]{52}'
  whole_word: true
  hosts: api.groq.com
  placeholder: "{a:52}"

- name: xai_key
  source: scanner mongodb/kingfisher data/rules/xai.yml
  prefixes: xai-
  rest: '\w{80}'
  whole_word: true
  hosts: api.x.ai
  placeholder: "{a:80}"

- name: xai_management_key
  source: scanner google/osv-scalibr veles/secrets/grokxaiapikey
  prefixes: xai-token-
  rest: '[[:alnum:]]{80}'
  whole_word: true
  hosts: management-api.x.ai

- name: huggingface_token
  source: huggingface/huggingface_hub tests/testing_constants.py
  prefixes: hf_
  rest: '[[:alnum:]]{34}'
  whole_word: true
  mixed_case: true
  hosts: [huggingface.co, "*.huggingface.co", hf.co, "*.hf.co"]
  placeholder: "{l:34}"

- name: huggingface_oauth_token
  source: huggingface/hub-docs docs/hub/trusted-publishers.md (prefix)
  prefixes: [hf_oauth_, hf_jwt_]
  rest: 'eyJ[\w.-]{60,}|[[:alnum:]]{30}[\w-]*'
  also: .
  whole_word: true
  mixed_case: true
  hosts: [huggingface.co, "*.huggingface.co", hf.co, "*.hf.co"]

- name: huggingface_org_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/huggingface
  prefixes: api_org_
  rest: '[[:alnum:]]{34}'
  whole_word: true
  mixed_case: true
  hosts: [huggingface.co, "*.huggingface.co", hf.co, "*.hf.co"]

# Hosts are named one by one, because anyone can have a host under amazonaws.com.
- name: bedrock_key
  source: aws/aws-bedrock-token-generator-python aws_bedrock_token_generator/token_generator.py (prefix)
  prefixes: [ABSKQmVkcm9ja0FQSUtleS, bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t]
  rest: '[[:alnum:]+/]{80,}={0,2}'
  also: +/=
  mixed_case: true
  hosts: [bedrock-runtime.us-east-1.amazonaws.com, bedrock-runtime.us-east-2.amazonaws.com,
          bedrock-runtime.us-west-2.amazonaws.com, bedrock-runtime.eu-central-1.amazonaws.com,
          bedrock-runtime.eu-west-1.amazonaws.com, bedrock-runtime.eu-west-2.amazonaws.com,
          bedrock-runtime.eu-west-3.amazonaws.com, bedrock-runtime.ap-northeast-1.amazonaws.com,
          bedrock-runtime.ap-south-1.amazonaws.com, bedrock-runtime.ap-southeast-1.amazonaws.com,
          bedrock-runtime.ap-southeast-2.amazonaws.com, bedrock-runtime.ca-central-1.amazonaws.com]
  placeholder: "{a:109}="

- name: google_auth_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: AQ.Ab8
  rest: '[\w-]{47,}'
  whole_word: true
  mixed_case: true
  hosts: "*.googleapis.com"
  placeholder: "RN6{a:44}"

- name: perplexity_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: pplx-
  rest: '[[:alnum:]]{48}'
  whole_word: true
  hosts: api.perplexity.ai
  placeholder: "{a:48}"

- name: replicate_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: r8_
  rest: '[[:alnum:]]{37}'
  whole_word: true
  mixed_case: true
  hosts: api.replicate.com
  placeholder: "{a:37}"

- name: cerebras_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [csk-, csk_]
  rest: '[a-z0-9]{48}'
  whole_word: true
  hosts: api.cerebras.ai
  placeholder: "{h:48}"

- name: together_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: tgp_v1_
  rest: '[\w-]{43}'
  mixed_case: true
  hosts: [api.together.xyz, api.together.ai]
  placeholder: "{a:43}"

- name: nvidia_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: nvapi-
  rest: '[\w-]{60,70}'
  whole_word: true
  mixed_case: true
  hosts: ["*.api.nvidia.com", api.nvcf.nvidia.com, "*.ngc.nvidia.com", nvcr.io]
  placeholder: "{a:64}"

- name: runpod_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: rpa_
  rest: '[A-Z0-9]{40}[[:alnum:]]{6}'
  whole_word: true
  hosts: [api.runpod.io, rest.runpod.io, api.runpod.ai]
  placeholder: "{u:40}{h:6}"

- name: jina_key
  source: scanner praetorian-inc/titus pkg/rule/rules/jina.yml
  prefixes: jina_
  rest: '[0-9a-f]{32}[\w-]{28}'
  whole_word: true
  mixed_case: true
  hosts: "*.jina.ai"
  placeholder: "{h:32}{a:28}"

- name: langsmith_key
  source: langchain-ai/langsmith-sdk python/langsmith/anonymizer.py
  prefixes: [lsv2_pt_, lsv2_sk_]
  rest: '[0-9a-f]{32}_[0-9a-f]{10}'
  hosts: [api.smith.langchain.com, "*.api.smith.langchain.com"]
  placeholder: "{h:32}_{h:10}"

- name: langfuse_key
  source: langfuse/langfuse packages/shared/src/server/auth/apiKeys.ts
  prefixes: sk-lf-
  rest: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  whole_word: true
  hosts: [cloud.langfuse.com, "*.cloud.langfuse.com"]
  placeholder: "{h:8}-{h:4}-4{h:3}-a{h:3}-{h:12}"

- name: wandb_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: wandb_v1_
  rest: '[[:alnum:]]{27}_[[:alnum:]]{49}'
  mixed_case: true
  hosts: [api.wandb.ai, api.inference.wandb.ai]
  placeholder: "{a:27}_{a:49}"

- name: llamacloud_key
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: llx-
  rest: '[[:alnum:]]{48}'
  whole_word: true
  mixed_case: true
  hosts: [api.cloud.llamaindex.ai, api.cloud.eu.llamaindex.ai]
  placeholder: "{a:48}"

- name: tavily_key
  source: scanner praetorian-inc/titus pkg/rule/rules/tavily.yml
  prefixes: [tvly-, tvly-dev-, tvly-prod-]
  rest: '[[:alnum:]]{32}|[[:alnum:]]{4,8}-[[:alnum:]]{36,}'
  whole_word: true
  mixed_case: true
  hosts: "*.tavily.com"
  placeholder: "{a:32}"

- name: context7_key
  source: upstash/context7 docs/api-guide.mdx (prefix)
  prefixes: ctx7sk-
  rest: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  hosts: [context7.com, "*.context7.com"]
  placeholder: "{h:8}-{h:4}-4{h:3}-a{h:3}-{h:12}"

- name: e2b_key
  source: e2b-dev/infra packages/shared/pkg/keys
  prefixes: e2b_
  rest: '[0-9a-f]{40}'
  whole_word: true
  hosts: [api.e2b.dev, api.e2b.app]
  placeholder: "{h:40}"

- name: daytona_key
  source: daytonaio/daytona apps/api/src/common/utils/api-key.ts
  prefixes: dtn_
  rest: '[0-9a-f]{64}'
  whole_word: true
  hosts: app.daytona.io
  placeholder: "{h:64}"

- name: apify_token
  source: apify/apify-cli src/commands/auth/login.ts (prefix)
  prefixes: apify_api_
  rest: '[[:alnum:]]{34,38}'
  mixed_case: true
  hosts: [api.apify.com, mcp.apify.com]
  placeholder: "{a:36}"

- name: minimax_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: sk-api-
  rest: '[\w-]{119}'
  whole_word: true
  mixed_case: true
  hosts: [api.minimax.io, api.minimaxi.com]

- name: devin_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: cog_
  rest: '[a-z2-7]{52}'
  whole_word: true
  hosts: api.devin.ai

# ---- Code and packages ----

- name: github_token
  source: scanner google/osv-scalibr veles/secrets/github
  prefixes: [ghp_, gho_, ghu_, ghs_]
  rest: '[[:alnum:]]{36}'
  checksum: crc32_base62
  hosts: [github.com, "*.github.com", "*.githubusercontent.com", ghcr.io, "*.githubcopilot.com"]
  placeholder: "{a:36}"

- name: github_refresh_token
  source: scanner mongodb/kingfisher data/rules/github.yml
  prefixes: ghr_
  rest: '[[:alnum:]]{76}|[[:alnum:]]{36}'
  whole_word: true
  hosts: github.com
  placeholder: "{a:76}"

- name: github_fine_grained_token
  source: scanner google/osv-scalibr veles/secrets/github
  prefixes: github_pat_
  rest: '[[:alnum:]]{22}_[[:alnum:]]{59}'
  hosts: [github.com, "*.github.com", "*.githubusercontent.com", ghcr.io, "*.githubcopilot.com"]
  placeholder: "{a:22}_{a:59}"

# An app's id and a JWT. Its stand-in is a github_token, which has the same prefix.
- name: github_installation_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: ghs_
  rest: '\d{1,12}_eyJ[\w-]{10,}\.[\w.-]{100,}'
  also: .
  whole_word: true
  mixed_case: true
  hosts: [github.com, "*.github.com", "*.githubusercontent.com", ghcr.io, "*.githubcopilot.com"]

- name: gitlab_token
  source: gitlabhq/gitlabhq app/assets/javascripts/lib/utils/secret_detection_patterns.js
  prefixes: [glpat-, gldt-, glrt-, glptt-, gloas-]
  rest: '[\w-]{20,}'
  mixed_case: true
  hosts: [gitlab.com, "*.gitlab.com"]
  placeholder: "{a:20}"

# Application secrets, older trigger tokens and feed tokens have no capitals, so gitlab_token passes them.
- name: gitlab_hex_token
  source: gitlabhq/gitlabhq app/assets/javascripts/lib/utils/secret_detection_patterns.js
  prefixes: [gloas-, glptt-, glft-]
  rest: '[0-9a-f]{64}(?:-\d+)?|[0-9a-f]{40}'
  whole_word: true
  hosts: [gitlab.com, "*.gitlab.com"]

- name: gitlab_job_token
  source: gitlabhq/gitlabhq app/assets/javascripts/lib/utils/secret_detection_patterns.js
  prefixes: glcbt-
  rest: '[\w-]{20,}'
  whole_word: true
  mixed_case: true
  hosts: [gitlab.com, "*.gitlab.com"]
  placeholder: "{h:2}_{a:20}"

- name: gitlab_runner_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: [glrtr-, GR1348941]
  rest: '[\w-]{20,}'
  whole_word: true
  mixed_case: true
  hosts: [gitlab.com, "*.gitlab.com"]
  placeholder: "{a:20}"

- name: gitlab_service_token
  source: gitlabhq/gitlabhq app/assets/javascripts/lib/utils/secret_detection_patterns.js
  prefixes: [glagent-, glsoat-, glffct-, glft-, glwt-]
  rest: '[\w-]{20,}'
  whole_word: true
  mixed_case: true
  hosts: [gitlab.com, "*.gitlab.com"]
  placeholder: "{a:50}"

- name: gitlab_mail_token
  source: gitlabhq/gitlabhq app/assets/javascripts/lib/utils/secret_detection_patterns.js
  prefixes: glimt-
  rest: '[[:alnum:]]{24,25}'
  hosts: [gitlab.com, "*.gitlab.com"]
  placeholder: "{h:25}"

- name: atlassian_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: [ATATT3xFfGF0, ATCTT3xFfGN0]
  rest: '[\w-]{100,}(?:=[0-9A-F]{8})?'
  also: "="
  mixed_case: true
  hosts: ["*.atlassian.net", api.atlassian.com, bitbucket.org, api.bitbucket.org]
  placeholder: "{a:171}={d:8}"

- name: bitbucket_app_password
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: ATBB
  rest: '[[:alnum:]]{24}[0-9A-F]{8}'
  whole_word: true
  mixed_case: true
  hosts: [bitbucket.org, api.bitbucket.org]
  placeholder: "{a:24}{d:8}"

- name: sourcegraph_token
  source: sourcegraph/sourcegraph-public-snapshot internal/accesstoken/personal_access_token.go
  prefixes: sgp_
  rest: '(?:[0-9a-f]{16}_|local_)?[0-9a-f]{40}'
  whole_word: true
  hosts: [sourcegraph.com, "*.sourcegraph.com"]
  placeholder: "{h:16}_{h:40}"

- name: sourcegraph_cody_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/sourcegraphcody
  prefixes: slk_
  rest: '[0-9a-f]{64}'
  whole_word: true
  hosts: [sourcegraph.com, "*.sourcegraph.com"]

- name: npm_token
  source: npm/redact lib/matchers.js
  prefixes: npm_
  rest: '[[:alnum:]]{36,48}'
  whole_word: true
  mixed_case: true
  placeholder: "{a:36}"

- name: npm_session_token
  source: npm/redact lib/matchers.js
  prefixes: npms_
  rest: '[[:alnum:]]{36,48}'
  whole_word: true
  mixed_case: true

- name: pypi_token
  source: pypi/warehouse docs/user/api/secrets.md
  prefixes: [pypi-AgEIcHlwaS5vcmc, pypi-AgENdGVzdC5weXBpLm9yZw]
  rest: '[\w-]{50,}'
  hosts: [pypi.org, "*.pypi.org"]
  placeholder: "{a:150}"

- name: rubygems_key
  source: rubygems/rubygems.org app/controllers/concerns/api_keyable.rb
  prefixes: rubygems_
  rest: '[0-9a-f]{48}'
  hosts: rubygems.org
  placeholder: "{h:48}"

- name: crates_publishing_token
  source: rust-lang/crates.io crates/crates_io_trustpub/src/access_token.rs
  prefixes: cio_tp_
  rest: '[[:alnum:]]{32}'
  whole_word: true
  mixed_case: true
  sample: gGK6
  hosts: crates.io

- name: packagist_token
  source: scanner google/osv-scalibr veles/secrets/packagist
  prefixes: [packagist_acs_, packagist_ort_, packagist_out_, packagist_uut_, packagist_cut_]
  rest: '[0-9a-f]{64,96}'
  hosts: [packagist.com, repo.packagist.com]

- name: cloudsmith_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: csa_
  rest: '[0-9a-f]{30}[[:alnum:]]{6}'
  whole_word: true
  hosts: "*.cloudsmith.io"

- name: nuget_key
  source: NuGet/NuGetGallery src/NuGetGallery.Services/Authentication/ApiKeyV4.cs
  prefixes: oy2
  rest: '[a-z0-9]{43}'
  whole_word: true
  hosts: [nuget.org, "*.nuget.org"]
  placeholder: "{h:43}"

- name: clojars_token
  source: clojars/clojars-web src/clojars/db.clj
  prefixes: CLOJARS_
  rest: '[0-9a-f]{60}'
  hosts: [clojars.org, repo.clojars.org]
  placeholder: "{h:60}"

- name: docker_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/dockerhub/v2
  prefixes: [dckr_pat_, dckr_oat_]
  rest: '[\w-]{27,}'
  hosts: ["*.docker.io", "*.docker.com"]
  placeholder: "{a:27}"

- name: docker_swarm_token
  source: moby/swarmkit ca/config.go
  prefixes: SWMTKN-1-
  rest: '[a-z0-9]{49,50}-[a-z0-9]{25}'
  sample: 49nj1cmql0
  placeholder: "{h:50}-{h:25}"

- name: docker_swarm_fips_token
  source: moby/swarmkit ca/config.go
  prefixes: SWMTKN-2-
  rest: '[01]-[a-z0-9]{50}-[a-z0-9]{25}'

- name: docker_swarm_unlock_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: SWMKEY-1-
  rest: '[[:alnum:]+/]{43}'
  also: +/
  mixed_case: true

# This prefix can stand in base64, so the key must end where the base64 does.
- name: jfrog_key
  source: jfrog/jfrog-client-go http/httpclient/client.go
  prefixes: AKCp
  rest: '([[:alnum:]]{68,70})(?:[^\w+/-]|$)'
  also: +/
  whole_word: true
  mixed_case: true
  hosts: "*.jfrog.io"
  placeholder: "{a:69}"

- name: jfrog_reference_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: cmVmdGtuOjAx
  rest: '[[:alnum:]]{52}'
  whole_word: true
  mixed_case: true
  hosts: "*.jfrog.io"
  placeholder: "{a:52}"

- name: circleci_token
  source: scanner google/osv-scalibr veles/secrets/circleci
  prefixes: [CCIPAT_, CCIPRJ_]
  rest: '[[:alnum:]]{20,22}_[0-9a-f]{40}'
  sample: ULUhR6rJ
  hosts: [circleci.com, "*.circleci.com"]
  placeholder: "{a:22}_{h:40}"

- name: buildkite_token
  source: buildkite/docs pages/platform/security/tokens.md
  prefixes: bkua_
  rest: '[[:alnum:]]{40,}'
  whole_word: true
  hosts: [buildkite.com, "*.buildkite.com"]
  placeholder: "{h:40}"

- name: buildkite_agent_token
  source: buildkite/docs pages/platform/security/tokens.md
  prefixes: [bkct_, bkaa_, bkaj_, bkar_, bkpt_, bkpat_, bkps_]
  rest: '[\w.-]{50,}'
  also: .
  whole_word: true
  mixed_case: true
  hosts: [buildkite.com, "*.buildkite.com"]
  placeholder: "{a:73}"

- name: sonar_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: [squ_, sqp_, sqa_]
  rest: '[0-9a-f]{40}'
  whole_word: true
  hosts: [sonarcloud.io, "*.sonarcloud.io"]
  placeholder: "{h:40}"

- name: sonar_organization_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/sonarcloud/v2
  prefixes: sqco_
  rest: '[[:alnum:]]{59}'
  whole_word: true
  mixed_case: true
  hosts: [sonarcloud.io, "*.sonarcloud.io"]

- name: postman_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: PMAK-
  rest: '[0-9a-f]{24}-[0-9a-f]{34}'
  whole_word: true
  hosts: [api.getpostman.com, api.postman.com]
  placeholder: "{h:24}-{h:34}"

- name: postman_collection_key
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: PMAT-
  rest: '[A-Z0-9]{26}'
  whole_word: true
  hosts: [api.getpostman.com, api.postman.com]

- name: readme_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: rdme_
  rest: '[a-z0-9]{70}'
  whole_word: true
  hosts: [dash.readme.com, api.readme.com]
  placeholder: "{h:70}"

# ---- Clouds ----

# A key id opens nothing, and every presigned URL shows one. The secret key has no prefix, so it is
# known by the name or the id before it.
- name: aws_secret_key
  source: docs.aws.amazon.com/IAM/latest/UserGuide/id_credentials_access-keys.html
  prefixes: [secret_access_key, secretaccesskey, aws_secret_key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]+/]{40})(?:[^[:alnum:]+/]|$)'
  also: " \t\r\n\"'\\:=>+/"
  reach: 72
  mixed_case: true
  sample: EXAMPLE

- name: aws_secret_key
  source: docs.aws.amazon.com/IAM/latest/UserGuide/id_credentials_access-keys.html
  prefixes: [secret_access_key, secretaccesskey, secret-access-key, secret access key, secret.access.key, aws_secret,
             aws-secret, aws.secret, awssecret, aws secret, s3a.secret.key, s3_secret, s3.secret]
  any_case: true
  rest: '(?s)(?:.{0,60}?(?:[^[:alnum:]+/]|\\[nrt]))([[:alnum:]+/]{40})(?:[^[:alnum:]+/=_-]|$)'
  also: " \t\r\n\"'`\\:=<>+/[](),.|*?"
  reach: 104
  mixed_case: true
  random: true
  sample: EXAMPLE

- name: aws_key_pair
  source: docs.aws.amazon.com/IAM/latest/UserGuide/id_credentials_access-keys.html
  prefixes: [AKIA, ASIA]
  rest: '(?s)[A-Z0-9]{16}[^[:alnum:]/].{0,80}?(?:[\s"''`:=>|]|\\[nrt])([[:alnum:]+/]{40})(?:[\s"''`\\<,;|)]|$)'
  also: " \t\r\n\"'`\\:=<>+/[](),;.|*#"
  reach: 140
  mixed_case: true
  random: true
  sample: EXAMPLE

- name: aws_key_pair
  source: docs.aws.amazon.com/IAM/latest/UserGuide/id_credentials_access-keys.html
  prefixes: [secret_key, secretkey, secret-key]
  any_case: true
  rest: '(?s)[\s"''\\:=>]{1,12}([[:alnum:]+/]{40})[^[:alnum:]+/].{0,80}?A[KS]IA[A-Z0-9]{16}'
  also: " \t\r\n\"'\\:=<>+/,;."
  reach: 160
  mixed_case: true
  random: true
  sample: EXAMPLE

- name: aws_key_pair
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [AKIA, ASIA]
  rest: '[A-Z0-9]{16}(?:[\s"''\\:,;+]|\\[nrt]){1,12}([[:alnum:]+/]{40})(?:[^[:alnum:]+/]|$)'
  also: " \t\r\n\"'\\:,;+/"
  reach: 88
  mixed_case: true
  sample: EXAMPLE

- name: azure_storage_key
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: AccountKey=
  rest: '[[:alnum:]+/]{86}=='
  also: +/=
  reach: 88
  sample: Eby8vdM02xNOcqFl  # how the storage emulator's published key starts

- name: azure_shared_access_key
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: SharedAccessKey=
  rest: '[[:alnum:]+/]{43}='
  also: +/=
  reach: 44
  mixed_case: true
  hosts: ["*.servicebus.windows.net", "*.azure-devices.net"]

# A signature alone is not looked for: every signed download has one in its query.
- name: azure_sas_token
  source: Azure/azure-sdk-for-python sdk/storage/azure-storage-blob/azure/storage/blob/_shared
  prefixes: [SharedAccessSignature=, sas_token]
  any_case: true
  rest: '[\s"''\\:=?]{0,8}(?:[a-z]{2,5}=[\w%:.+-]+&){2,16}sig=((?:[[:alnum:]+/]|%2[BbFf]){43})(?:=|%3[Dd])'
  also: " \t\r\n\"'\\:=?%.+/&"
  reach: 512
  mixed_case: true

# Links that a service hands out for one download pass: they name a delegated key or a content type.
- name: azure_sas_url
  source: Azure/azure-sdk-for-python sdk/storage/azure-storage-blob/azure/storage/blob/_shared
  prefixes: .core.windows.net/
  rest: '[\w%./~-]{0,200}\?(?:s(?:[eiprstv]|dd|es|ip|pr|rt)=[\w%:.+-]+&){3,12}sig=((?:[[:alnum:]+/]|%2[BbFf]){43})(?:=|%3[Dd])'
  also: "%./~?=:+&"
  reach: 512
  mixed_case: true

# The newer keys of Azure DevOps, AI services and others. The mark follows the key's first 52 characters.
- name: azure_marked_key
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: [JQQJ99, JQQJ9D, JQQJ9H]
  before: 52
  rest: '([[:alnum:]][A-L][[:alnum:]]{24})(?:[[:alnum:]]{2}==|[^[:alnum:]+/]|$)'
  also: +/=
  reach: 32
  hosts: [dev.azure.com, "*.dev.azure.com", "*.visualstudio.com", "*.azurecr.io", "*.openai.azure.com",
          "*.cognitiveservices.azure.com", "*.services.ai.azure.com", "*.api.cognitive.microsoft.com",
          api.cognitive.microsofttranslator.com]

- name: google_api_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: AIza
  rest: '[\w-]{35}'
  whole_word: true
  hosts: "*.googleapis.com"
  placeholder: "Sy{a:33}"

- name: google_access_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/googleoauth2
  prefixes: ya29.
  rest: '[\w.-]{60,}'
  also: .
  hosts: ["*.googleapis.com", gcr.io, "*.gcr.io", "*.pkg.dev"]
  placeholder: "{a:160}"

- name: google_refresh_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: "1//0"
  rest: '[\w-]{10,16}CgYIARAAG[\w-]{60,}'
  whole_word: true
  mixed_case: true
  hosts: [oauth2.googleapis.com, accounts.google.com]
  placeholder: "{a:12}CgYIARAAGA{a:2}SNwF-L9Ir{a:66}"

- name: google_client_secret
  source: scanner google/osv-scalibr veles/secrets/gcpoauth2client
  prefixes: GOCSPX-
  rest: '[\w-]{28}'
  hosts: ["*.googleapis.com", accounts.google.com]
  placeholder: "{a:28}"

- name: cloudflare_token
  source: cloudflare/cloudflare-docs src/content/docs/fundamentals/api/get-started/token-formats.mdx
  prefixes: [cfut_, cfat_, cfk_]
  rest: '[[:alnum:]]{46,}'
  whole_word: true
  mixed_case: true
  hosts: api.cloudflare.com
  placeholder: "{a:40}{h:8}"

- name: cloudflare_oauth_token
  source: cloudflare/cloudflare-docs src/content/docs/fundamentals/api/get-started/token-formats.mdx (prefix)
  prefixes: cfoat_
  rest: '[\w.-]{40,}'
  also: .
  whole_word: true
  mixed_case: true
  hosts: [api.cloudflare.com, dash.cloudflare.com]

- name: digitalocean_token
  source: digitalocean/doctl commands/auth.go
  prefixes: [dop_v1_, doo_v1_, dor_v1_]
  rest: '[0-9a-f]{64}'
  hosts: "*.digitalocean.com"
  placeholder: "{h:64}"

- name: heroku_token
  source: heroku/cli src/lib/types/fir.d.ts
  prefixes: HRKU-
  rest: '[\w-]{60}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  whole_word: true
  sample: 01234567-
  hosts: [api.heroku.com, git.heroku.com, registry.heroku.com]
  placeholder: "AA{a:58}"

- name: vercel_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [vcp_, vci_, vca_, vcr_]
  rest: '[[:alnum:]]{50,}'
  whole_word: true
  mixed_case: true
  hosts: [api.vercel.com, vercel.com]
  placeholder: "{a:56}"

- name: vercel_gateway_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: vck_
  rest: '[[:alnum:]]{50,}'
  whole_word: true
  mixed_case: true
  hosts: ai-gateway.vercel.sh
  placeholder: "{a:56}"

- name: vercel_blob_token
  source: vercel/storage packages/blob/src/api.node.test.ts (prefix)
  prefixes: vercel_blob_rw_
  rest: '[[:alnum:]]{16}_[[:alnum:]]{30,}'
  mixed_case: true
  hosts: [blob.vercel-storage.com, vercel.com]
  placeholder: "{a:16}_{a:30}"

- name: netlify_token
  source: answers.netlify.com/t/change-to-the-netlify-authentication-token-format/106146
  prefixes: [nfp_, nfc_, nfo_, nfu_, nfb_]
  rest: '[[:alnum:]]{36}'
  whole_word: true
  mixed_case: true
  hosts: api.netlify.com
  placeholder: "{a:32}{h:4}"

- name: fly_token
  source: superfly/macaroon format.go (prefix)
  prefixes: [fm2_, fm1r_, fm1a_]
  rest: '[[:alnum:]+/]{100,}={0,2}'
  also: +/=
  whole_word: true
  mixed_case: true
  hosts: [api.fly.io, api.machines.dev, registry.fly.io]
  placeholder: "{a:200}"

- name: fly_user_token
  source: unconfirmed
  prefixes: fo1_
  rest: '[\w-]{43}'
  whole_word: true
  mixed_case: true
  hosts: [api.fly.io, api.machines.dev, registry.fly.io]
  placeholder: "{a:43}"

- name: render_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: rnd_
  rest: '[[:alnum:]]{28}'
  whole_word: true
  mixed_case: true
  hosts: [api.render.com, mcp.render.com]

- name: deno_token
  source: denoland/docs subhosting/api/authentication.md
  prefixes: [ddp_, ddo_]
  rest: '[[:alnum:]]{36}'
  whole_word: true
  mixed_case: true
  sample: u7mo
  hosts: [api.deno.com, dash.deno.com, console.deno.com]

- name: openshift_token
  source: openshift/oauth-server pkg/server/crypto
  prefixes: "sha256~"
  rest: '[\w-]{43}'
  whole_word: true
  mixed_case: true

- name: yandex_cloud_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: AQVN
  rest: '([\w-]{35,38})(?:[^\w+/-]|$)'
  also: +/
  whole_word: true
  mixed_case: true
  hosts: "*.api.cloud.yandex.net"
  placeholder: "{a:36}"

# The id opens nothing; the secret after it does.
- name: alibaba_key_pair
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: LTAI
  rest: '[[:alnum:]]{12,20}(?:[\s"''\\:,;+]|\\[nrt]){1,12}([[:alnum:]]{30})'
  also: " \t\r\n\"'\\:,;+"
  reach: 80
  whole_word: true
  mixed_case: true

# The mark stands after an id, so no stand-in can start with it.
- name: terraform_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/terraformcloudpersonaltoken
  prefixes: ".atlasv1."
  rest: '[\w-]{60,}'
  mixed_case: true
  hosts: [app.terraform.io, app.eu.terraform.io]

- name: pulumi_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: pul-
  rest: '[0-9a-f]{40}'
  whole_word: true
  hosts: api.pulumi.com
  placeholder: "{h:40}"

- name: tailscale_key
  source: tailscale/tailscale cmd/k8s-operator/e2e/setup.go (prefix)
  prefixes: [tskey-auth-, tskey-api-, tskey-client-, tskey-scim-, tskey-webhook-]
  rest: '[[:alnum:]]{6,20}-[[:alnum:]]{26,}'
  mixed_case: true
  hosts: "*.tailscale.com"
  placeholder: "k{a:10}CNTRL-{a:33}"

- name: inngest_signing_key
  source: inngest/inngest-py pkg/inngest/inngest/_internal/transforms_test.py
  prefixes: [signkey-prod-, signkey-branch-]
  rest: '[0-9a-f]{64}'
  hosts: api.inngest.com
  placeholder: "{h:64}"

- name: prefect_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [pnu_, pnb_]
  rest: '[[:alnum:]]{36}'
  whole_word: true
  mixed_case: true
  hosts: api.prefect.cloud
  placeholder: "{a:36}"

# ---- Databases and data ----

- name: supabase_access_token
  source: supabase/cli apps/cli-go/internal/utils/access_token.go
  prefixes: [sbp_, sbp_oauth_, sbp_v0_]
  rest: '[0-9a-f]{40}'
  whole_word: true
  hosts: [api.supabase.com, mcp.supabase.com]
  placeholder: "{h:40}"

- name: supabase_secret_key
  source: supabase/cli apps/cli-go/pkg/config/apikeys.go
  prefixes: sb_secret_
  rest: '[\w-]{22}_[\w-]{8}'
  whole_word: true
  mixed_case: true
  sample: N7UND0Ug  # how the local stack's published key starts
  hosts: "*.supabase.co"
  placeholder: "{a:22}_{a:8}"

- name: neon_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: napi_
  rest: '[a-z0-9]{64}'
  whole_word: true
  hosts: [console.neon.tech, mcp.neon.tech]
  placeholder: "{h:64}"

# Too short to know alone, so it is known by the host after it.
- name: neon_password
  source: unconfirmed
  prefixes: npg_
  rest: '[[:alnum:]]{12,16}@ep-[a-z0-9-]{8,}'
  also: "@"
  whole_word: true
  mixed_case: true
  sample: xxxx
  hosts: "*.neon.tech"

- name: planetscale_token
  source: planetscale/cli internal/config/config.go (prefix)
  prefixes: [pscale_tkn_, pscale_oauth_, pscale_oauth_refresh_]
  rest: '[\w-]{32,}'
  mixed_case: true
  hosts: api.planetscale.com
  placeholder: "{a:43}"

- name: planetscale_password
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: pscale_pw_
  rest: '[\w-]{32,}'
  mixed_case: true
  hosts: "*.psdb.cloud"
  placeholder: "{a:43}"

- name: mongodb_atlas_secret
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: mdb_sa_sk_
  rest: '[\w-]{40,}'
  mixed_case: true
  hosts: cloud.mongodb.com
  placeholder: "{a:40}"

- name: cockroachdb_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: CCDB1_
  rest: '[[:alnum:]]{22}_[[:alnum:]]{40}'
  whole_word: true
  mixed_case: true
  hosts: cockroachlabs.cloud
  placeholder: "{a:22}_{a:40}"

- name: aiven_password
  source: unconfirmed
  prefixes: AVNS_
  rest: '[\w-]{19}'
  whole_word: true
  mixed_case: true
  hosts: ["*.aivencloud.com", "*.db.ondigitalocean.com"]
  placeholder: "{a:19}"

- name: astra_token
  source: datastax/astra-cli src/main/java/com/dtsx/astra/cli/core/models/AstraToken.java
  prefixes: "AstraCS:"
  rest: '[A-Za-z]{24}:[0-9a-f]{64}'
  also: ":"
  hosts: "*.astra.datastax.com"
  placeholder: "{l:24}:{h:64}"

- name: pinecone_key
  source: pinecone-io/pinecone-python-client pinecone/admin/api_keys.py (prefix)
  prefixes: pcsk_
  rest: '[[:alnum:]]{5,7}_[[:alnum:]]{55,}'
  whole_word: true
  mixed_case: true
  hosts: "*.pinecone.io"
  placeholder: "{a:6}_{a:63}"

- name: elastic_cloud_key
  source: scanner google/osv-scalibr veles/secrets/elasticcloudapikey
  prefixes: essu_
  rest: '[\w+/-]{60,}={0,2}'
  also: +/=
  whole_word: true
  mixed_case: true
  hosts: api.elastic-cloud.com

- name: databricks_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: dapi
  rest: '[0-9a-f]{32}(?:-\d)?'
  whole_word: true
  hosts: ["*.cloud.databricks.com", "*.gcp.databricks.com", "*.azuredatabricks.net"]
  placeholder: "{h:32}"

- name: databricks_oauth_secret
  source: scanner github.com/google/osv-scalibr/issues/1722 (prefix)
  prefixes: dose
  rest: '[0-9a-f]{32}'
  whole_word: true
  hosts: ["*.cloud.databricks.com", "*.gcp.databricks.com", "*.azuredatabricks.net"]
  placeholder: "{h:32}"

- name: confluent_secret
  source: docs.confluent.io/cloud/current/using/api-keys.html (prefix)
  prefixes: cflt
  rest: '([[:alnum:]+/]{59}[AQgw])(?:[^[:alnum:]+/=]|$)'
  also: +/=
  whole_word: true
  mixed_case: true
  hosts: "*.confluent.cloud"
  placeholder: "{a:59}A"

# ---- Payments and commerce ----

- name: stripe_key
  source: docs.stripe.com/api/authentication (prefix)
  prefixes: [sk_live_, rk_live_]
  rest: '[[:alnum:]]{24,}'
  hosts: "*.stripe.com"
  placeholder: "{a:99}"

- name: stripe_organization_key
  source: docs.stripe.com/keys/organization-api-keys (prefix)
  prefixes: sk_org_
  rest: '(?:live_)?[[:alnum:]]{24,}'
  whole_word: true
  mixed_case: true
  hosts: "*.stripe.com"

# Other senders of webhooks use this prefix too.
- name: stripe_webhook_secret
  source: stripe/stripe-cli pkg/reporting/scrub.go
  prefixes: whsec_
  rest: '[[:alnum:]+/]{32,}={0,2}'
  also: +/=
  whole_word: true
  mixed_case: true
  sample: MfKQ9r8G  # the test vector of Standard Webhooks
  hosts: "*.stripe.com"
  placeholder: "{a:32}"

- name: square_token
  source: scanner mongodb/kingfisher data/rules/square.yml
  prefixes: sq0atp-
  rest: '[\w-]{22}'
  whole_word: true
  mixed_case: true
  hosts: connect.squareup.com
  placeholder: "{a:22}"

# A line of base64 can look the same, but it has runs of A, or another long line after it.
- name: square_access_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/square
  prefixes: EAAA
  rest: '([\w-]{60})(?:\\*$|(?:\r?\n|\\+n)[[:alnum:]+/]{0,40}(?:[^[:alnum:]+/]|$))'
  also: "\r\n\\+/"
  reach: 112
  whole_word: true
  mixed_case: true
  sample: AAA
  hosts: [connect.squareup.com, connect.squareupsandbox.com]

- name: square_secret
  source: square/connect-api-specification api.json
  prefixes: sq0csp-
  rest: '[\w-]{43,44}'
  mixed_case: true
  hosts: connect.squareup.com
  placeholder: "{a:43}"

- name: braintree_token
  source: braintree/braintree_python tests/integration/test_credentials_parser.py (prefix)
  prefixes: "access_token$production$"
  rest: '[a-z0-9]{16}\$[0-9a-f]{32}'
  also: $
  hosts: ["*.braintreegateway.com", payments.braintree-api.com]
  placeholder: "{h:16}${h:32}"

- name: paddle_key
  source: developer.paddle.com/api-reference/about/authentication
  prefixes: pdl_live_apikey_
  rest: '[a-z0-9]{26}_[[:alnum:]]{22}_[[:alnum:]]{3}'
  mixed_case: true
  sample: q6TGTJyv
  hosts: api.paddle.com
  placeholder: "01{h:24}_{a:22}_{a:3}"

- name: paddle_webhook_secret
  source: unconfirmed
  prefixes: pdl_ntfset_
  rest: '[a-z0-9]{26}_[[:alnum:]+/]{32}'
  also: +/
  mixed_case: true
  hosts: api.paddle.com
  placeholder: "01{h:24}_{a:32}"

- name: polar_token
  source: polarsource/polar server/polar/kit/crypto.py
  prefixes: [polar_oat_, polar_pat_, polar_cs_, polar_at_u_, polar_at_o_, polar_rt_u_, polar_rt_o_]
  rest: '[[:alnum:]]{43}'
  whole_word: true
  mixed_case: true
  hosts: api.polar.sh
  placeholder: "{a:43}"

- name: plaid_token
  source: plaid/plaid-openapi 2020-09-14.yml
  prefixes: access-production-
  rest: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  hosts: production.plaid.com
  placeholder: "{h:8}-{h:4}-4{h:3}-a{h:3}-{h:12}"

- name: flutterwave_key
  source: Flutterwave/Node-v3 lib/security.js (prefix)
  prefixes: FLWSECK-
  rest: '[0-9a-f]{32}-(?:[a-z0-9]{8,20}-)?X'
  hosts: api.flutterwave.com
  placeholder: "{h:32}-X"

- name: mercadopago_token
  source: mercadopago/sdk-nodejs src/types.ts (prefix)
  prefixes: APP_USR-
  rest: '\d{10,20}-\d{6}-[0-9a-f]{32}-\d{6,12}'
  hosts: [api.mercadopago.com, api.mercadolibre.com]
  placeholder: "{d:16}-{d:6}-{h:32}-{d:9}"

- name: shopify_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [shpat_, shpca_, shppa_, shpss_]
  rest: '[0-9a-fA-F]{32}'
  hosts: "*.myshopify.com"
  placeholder: "{h:32}"

- name: shopify_theme_token
  source: scanner Samsung/CredSweeper credsweeper/rules/config.yaml
  prefixes: shptka_
  rest: '[0-9a-fA-F]{32}'
  hosts: ["*.myshopify.com", theme-kit-access.shopifyapps.com]

- name: shippo_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: shippo_live_
  rest: '[0-9a-f]{40}'
  hosts: api.goshippo.com
  placeholder: "{h:40}"

- name: easypost_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: EZAK
  rest: '[0-9a-f]{32}[[:alnum:]]{22}'
  whole_word: true
  mixed_case: true
  hosts: api.easypost.com
  placeholder: "{h:32}{l:22}"

- name: duffel_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: duffel_live_
  rest: '[\w-]{43}'
  mixed_case: true
  hosts: api.duffel.com
  placeholder: "{a:43}"

- name: amazon_login_token
  source: amzn/selling-partner-api-samples use-cases/data-kiosk/docs/DEPLOYMENT.md (prefix)
  prefixes: ["Atzr|", "Atza|"]
  rest: '[\w-]{200,}'
  whole_word: true
  mixed_case: true
  hosts: [api.amazon.com, sellingpartnerapi-na.amazon.com, sellingpartnerapi-eu.amazon.com,
          sellingpartnerapi-fe.amazon.com]
  placeholder: "IwEBI{a:240}"

- name: amazon_client_secret
  source: amzn/selling-partner-api-samples use-cases/lwa-rotation/docs/DEPLOYMENT.md (prefix)
  prefixes: amzn1.oa2-cs.v1.
  rest: '[0-9a-f]{64}'
  hosts: api.amazon.com
  placeholder: "{h:64}"

# ---- Messaging ----

- name: slack_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [xoxb-, xoxp-, xoxa-, xoxr-, xoxs-]
  rest: '(?:\d{8,14}-){1,3}[[:alnum:]]{18,}'
  hosts: [slack.com, "*.slack.com"]
  placeholder: "{d:12}-{d:13}-{a:24}"

- name: slack_workspace_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [xoxa-2-, xoxr-2-]
  rest: '(?:\d{8,14}-){0,3}[[:alnum:]]{18,}'
  hosts: [slack.com, "*.slack.com"]

- name: slack_app_token
  source: scanner google/osv-scalibr veles/secrets/slacktoken
  prefixes: xapp-
  rest: '\d-[A-Z0-9]{9,12}-\d{8,14}-[[:alnum:]]{32,}'
  hosts: [slack.com, "*.slack.com"]
  placeholder: "1-A{u:10}-{d:13}-{h:64}"

- name: slack_rotating_token
  source: scanner google/osv-scalibr veles/secrets/slacktoken
  prefixes: [xoxe.xoxb-, xoxe.xoxp-, xoxe.xapp-]
  rest: '\d-[[:alnum:]]{100,}'
  mixed_case: true
  hosts: [slack.com, "*.slack.com"]
  placeholder: "1-{a:164}"

- name: slack_refresh_token
  source: scanner google/osv-scalibr veles/secrets/slacktoken
  prefixes: xoxe-
  rest: '\d-[[:alnum:]]{100,}'
  whole_word: true
  mixed_case: true
  hosts: [slack.com, "*.slack.com"]
  placeholder: "1-{a:146}"

- name: slack_session_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: xoxc-
  rest: '(?:\d{8,14}-){3}[0-9a-f]{64}'
  whole_word: true
  hosts: [slack.com, "*.slack.com"]
  placeholder: "{d:12}-{d:13}-{d:13}-{h:64}"

# A request to the webhook itself passes, since its host and its path are inspected apart.
- name: slack_webhook
  source: scanner praetorian-inc/titus pkg/rule/rules/slack.yml
  prefixes: [hooks.slack.com/services/, hooks.slack.com/workflows/, hooks.slack.com/triggers/]
  rest: '[TE][A-Z0-9]{5,14}/(?:[A-Z0-9]{6,20}/){1,2}([[:alnum:]]{23,40})'
  also: /

- name: discord_webhook
  source: discord/discord-api-docs developers/topics/oauth2.mdx
  prefixes: [discord.com/api/, discordapp.com/api/]
  rest: '(?:v\d{1,2}/)?webhooks/\d{17,20}/([\w-]{60,100})'
  also: /
  mixed_case: true
  sample: kKDdjXa1

- name: teams_webhook
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: .webhook.office.com/webhookb2/
  rest: '[0-9a-f-]{36}@[0-9a-f-]{36}/IncomingWebhook/([0-9a-f]{32}/[0-9a-f-]{36}(?:/[\w-]{20,60})?)'
  also: "@/"

- name: sendgrid_key
  source: scanner praetorian-inc/titus pkg/rule/rules/sendgrid.yml
  prefixes: SG.
  rest: '[\w-]{22}\.[\w-]{43}'
  also: .
  reach: 67
  whole_word: true
  hosts: api.sendgrid.com
  placeholder: "{a:22}.{a:43}"

- name: brevo_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [xkeysib-, xsmtpsib-]
  rest: '[0-9a-f]{64}-[[:alnum:]]{16}'
  hosts: [api.brevo.com, api.sendinblue.com]
  placeholder: "{h:64}-{a:16}"

- name: mailersend_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: mlsn.
  rest: '[0-9a-f]{64}'
  whole_word: true
  hosts: api.mailersend.com
  placeholder: "{h:64}"

- name: onesignal_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [os_v2_app_, os_v2_org_]
  rest: '[a-z2-7]{103}'
  hosts: [api.onesignal.com, onesignal.com]

# ---- Monitoring ----

- name: sentry_token
  source: getsentry/sentry src/sentry/types/token.py (prefix)
  prefixes: [sntryu_, sntrya_, sntryi_]
  rest: '[0-9a-f]{64}'
  hosts: [sentry.io, "*.sentry.io"]
  placeholder: "{h:64}"

- name: sentry_service_token
  source: getsentry/sentry src/sentry/types/token.py (prefix)
  prefixes: sntrym_
  rest: '[0-9a-f]{64}'
  hosts: [sentry.io, "*.sentry.io"]

- name: sentry_org_token
  source: getsentry/sentry src/sentry/utils/security/orgauthtoken_token.py
  prefixes: sntrys_
  rest: 'eyJ[[:alnum:]+/]{40,}={0,2}_([[:alnum:]+/]{43})'
  also: +/=
  reach: 400
  mixed_case: true
  hosts: [sentry.io, "*.sentry.io"]
  placeholder: "eyJ{a:137}_{a:43}"

- name: grafana_service_token
  source: grafana/grafana pkg/components/satokengen/tokengen.go
  prefixes: glsa_
  rest: '[[:alnum:]]{32}_[0-9a-f]{8}'
  checksum: crc32_hex
  whole_word: true
  mixed_case: true
  hosts: "*.grafana.net"
  placeholder: "{a:32}_{h:8}"

- name: grafana_cloud_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/grafana
  prefixes: glc_
  rest: 'eyJ[[:alnum:]+/]{60,}={0,2}'
  also: +/=
  whole_word: true
  mixed_case: true
  hosts: [grafana.com, "*.grafana.net"]
  placeholder: "eyJ{a:137}"

- name: datadog_token
  source: docs.datadoghq.com/account_management/personal-access-tokens (prefix)
  prefixes: [ddpat_, ddsat_, ddapp_]
  rest: '(?:[[:alnum:]]{1,30}_)?[[:alnum:]]{32,}'
  whole_word: true
  mixed_case: true
  hosts: ["*.datadoghq.com", "*.datadoghq.eu", "*.ddog-gov.com"]
  placeholder: "{a:34}"

- name: newrelic_key
  source: newrelic/newrelic-cli internal/install/command.go (prefix)
  prefixes: NRAK-
  rest: '[A-Z0-9]{27}'
  whole_word: true
  hosts: [api.newrelic.com, api.eu.newrelic.com]
  placeholder: "{u:27}"

- name: newrelic_insights_key
  source: scanner trufflesecurity/trufflehog pkg/detectors/newrelicinsightsinsertkey
  prefixes: [NRII-, NRIQ-]
  rest: '[\w-]{32}|[\w-]{25}'
  whole_word: true
  mixed_case: true
  hosts: "*.newrelic.com"
  placeholder: "{a:32}"

- name: dynatrace_token
  source: docs.dynatrace.com/docs/shortlink/token
  prefixes: [dt0c01., dt0s01., dt0s02., dt0s16.]
  rest: '[A-Z0-9]{8,24}\.([A-Z0-9]{64})'
  also: .
  sample: G3DFPBEJ
  hosts: "*.dynatrace.com"
  placeholder: "{u:24}.{u:64}"

- name: honeycomb_key
  source: honeycombio/libhoney-go libhoney_test.go
  prefixes: [hcaik_, hcbik_, hcxik_]
  rest: '[a-z0-9]{58}'
  whole_word: true
  hosts: [api.honeycomb.io, api.eu1.honeycomb.io]
  placeholder: "{h:58}"

- name: honeycomb_classic_key
  source: honeycombio/libhoney-go libhoney.go
  prefixes: [hcaic_, hcbic_, hcxic_]
  rest: '[a-z0-9]{58}'
  whole_word: true
  hosts: [api.honeycomb.io, api.eu1.honeycomb.io]

- name: logfire_token
  source: pydantic/logfire logfire/_internal/auth.py
  prefixes: [pylf_v1_us_, pylf_v1_eu_]
  rest: '[[:alnum:]]{44}'
  mixed_case: true
  hosts: [logfire-us.pydantic.dev, logfire-eu.pydantic.dev, logfire-api.pydantic.dev]
  placeholder: "{a:44}"

- name: logfire_key
  source: pydantic/logfire logfire/_internal/auth.py
  prefixes: pylf_v2_
  rest: '[a-z]{2,12}_(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}_)?[[:alnum:]]{44}'
  mixed_case: true
  hosts: "*.pydantic.dev"

- name: posthog_key
  source: PostHog/posthog posthog/models/utils.py
  prefixes: [phx_, phs_, pha_, phr_]
  rest: '[[:alnum:]]{42,50}'
  whole_word: true
  mixed_case: true
  hosts: "*.posthog.com"
  placeholder: "{a:48}"

- name: axiom_token
  source: axiomhq/axiom-go internal/config/token.go (prefix)
  prefixes: [xaat-, xapt-]
  rest: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  whole_word: true
  hosts: api.axiom.co
  placeholder: "{h:8}-{h:4}-4{h:3}-a{h:3}-{h:12}"

# ---- Work tools ----

- name: linear_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: lin_api_
  rest: '[[:alnum:]]{40}'
  hosts: api.linear.app
  placeholder: "{a:40}"

- name: linear_oauth_token
  source: unconfirmed
  prefixes: lin_oauth_
  rest: '[[:alnum:]]{40,}'
  hosts: [api.linear.app, mcp.linear.app]
  placeholder: "{h:64}"

- name: notion_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: ntn_
  rest: '\d{11}[[:alnum:]]{35}'
  whole_word: true
  mixed_case: true
  hosts: api.notion.com
  placeholder: "{d:11}{a:35}"

- name: notion_legacy_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/notion
  prefixes: secret_
  rest: '[[:alnum:]]{43}'
  whole_word: true
  mixed_case: true
  hosts: api.notion.com

- name: figma_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: figd_
  rest: '[\w-]{38,42}'
  whole_word: true
  mixed_case: true
  hosts: api.figma.com
  placeholder: "{a:40}"

- name: figma_plan_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/figmapersonalaccesstoken/v3
  prefixes: figp_
  rest: '[\w=-]{40,54}'
  also: "="
  whole_word: true
  mixed_case: true
  hosts: api.figma.com

- name: hubspot_token
  source: scanner praetorian-inc/titus pkg/rule/rules/hubspot.yml
  prefixes: [pat-na1-, pat-na2-, pat-na3-, pat-eu1-, pat-ap1-]
  rest: '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
  whole_word: true
  hosts: api.hubapi.com
  placeholder: "{h:8}-{h:4}-4{h:3}-a{h:3}-{h:12}"

- name: salesforce_access_token
  source: forcedotcom/sfdx-core src/util/sfdc.ts
  prefixes: 00D
  rest: '[[:alnum:]]{12,15}!([\w.]{40,})'
  also: "!."
  whole_word: true
  mixed_case: true
  hosts: ["*.salesforce.com", "*.force.com"]

- name: salesforce_refresh_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/salesforcerefreshtoken
  prefixes: 5Aep861
  rest: '[\w.]{76,}={0,2}'
  also: ".="
  mixed_case: true
  hosts: ["*.salesforce.com", "*.force.com"]

- name: contentful_token
  source: scanner praetorian-inc/titus pkg/rule/rules/contentful.yml
  prefixes: CFPAT-
  rest: '[0-9a-f]{64}|[\w-]{43}'
  whole_word: true
  hosts: [api.contentful.com, upload.contentful.com]
  placeholder: "{a:43}"

- name: dropbox_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/dropbox
  prefixes: sl.u.
  rest: '[\w-]{130,}'
  whole_word: true
  mixed_case: true
  hosts: "*.dropboxapi.com"
  placeholder: "A{a:240}"

- name: typeform_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: tfp_
  rest: '[[:alnum:]]{40,44}_[[:alnum:]]{12,14}'
  whole_word: true
  mixed_case: true
  hosts: api.typeform.com
  placeholder: "{a:44}_{a:14}"

- name: mapbox_secret_token
  source: mapbox/parse-mapbox-token test.js
  prefixes: sk.eyJ1Ijoi
  rest: '[\w-]{30,}\.([\w-]{22})'
  also: .
  whole_word: true
  mixed_case: true
  hosts: api.mapbox.com
  placeholder: "{a:60}.{a:22}"

# ---- Secret stores and keys ----

- name: vault_token
  source: hashicorp/vault sdk/helper/consts/token_consts.go (prefix)
  prefixes: [hvs., hvb.]
  rest: '[\w-]{90,}|[[:alnum:]]{24}'
  whole_word: true
  mixed_case: true
  placeholder: "{a:91}"

- name: vault_recovery_token
  source: hashicorp/vault sdk/helper/consts/token_consts.go (prefix)
  prefixes: hvr.
  rest: '[[:alnum:]]{24}'
  whole_word: true
  mixed_case: true

- name: doppler_token
  source: docs.doppler.com/docs/auth-token-formats
  prefixes: [dp.st., dp.pt., dp.ct., dp.sa., dp.said., dp.scim., dp.audit.]
  rest: '(?:[a-z0-9_-]{2,35}\.)?([[:alnum:]]{40,44})'
  also: .
  whole_word: true
  mixed_case: true
  sample: bAqhcVzr
  hosts: api.doppler.com
  placeholder: "{a:43}"

- name: postern_token
  source: Postern itself
  prefixes: pat1.eyJ
  rest: '[\w-]{60,500}\.[\w-]{43}'
  also: .
  reach: 560

- name: postern_admin_token
  source: Postern itself
  prefixes: pad1.eyJ
  rest: '[\w-]{60,}\.[\w-]{43}'
  also: .
  reach: 16384

- name: postern_oidc_token
  source: Postern itself
  prefixes: eyJ
  rest: '[\w-]{10,}\.[\w-]{10,}\.[\w-]{40,}'
  also: .
  reach: 16384
  proxy_login: true

- name: onepassword_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: ops_eyJ
  rest: '[\w+/-]{200,}'
  also: +/
  mixed_case: true
  hosts: ["*.1password.com", "*.1password.eu", "*.1password.ca"]
  placeholder: "{a:250}"

- name: age_key
  source: FiloSottile/age parse.go (prefix)
  prefixes: AGE-SECRET-KEY-1
  rest: '[02-9AC-HJ-NP-Z]{58}'

- name: age_post_quantum_key
  source: FiloSottile/age parse.go (prefix)
  prefixes: AGE-SECRET-KEY-PQ-1
  rest: '[02-9AC-HJ-NP-Z]{58}'

# ---- Keys without a prefix of their own, known by the name before them ----

- name: mistral_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: mistral_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 64
  whole_word: true
  mixed_case: true
  hosts: "*.mistral.ai"

- name: cohere_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [co_api_key, cohere_api_key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]]{40})'
  also: " \t\r\n\"'\\:=>+"
  reach: 72
  whole_word: true
  mixed_case: true
  hosts: [api.cohere.com, api.cohere.ai]

- name: deepseek_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: deepseek_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}sk-([0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 64
  whole_word: true
  hosts: api.deepseek.com

- name: fireworks_key
  source: scanner praetorian-inc/titus pkg/rule/rules/fireworksai.yml
  prefixes: fireworks_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}(fw_[[:alnum:]]{22,}|[[:alnum:]]{48})'
  also: " \t\r\n\"'\\:=>+"
  reach: 80
  whole_word: true
  mixed_case: true
  hosts: api.fireworks.ai

- name: azure_openai_key
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: [azure_openai_api_key, azure_openai_key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]]{52}JQQJ9[9DH][[:alnum:]]{26}|[0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 112
  whole_word: true
  hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com",
          "*.api.cognitive.microsoft.com", api.cognitive.microsofttranslator.com]

- name: elevenlabs_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [elevenlabs_api_key, eleven_api_key, xi-api-key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}(?:sk_)?([0-9a-f]{48}|[0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 80
  whole_word: true
  hosts: "*.elevenlabs.io"

- name: firecrawl_key
  source: firecrawl/cli src/utils/auth.ts (prefix)
  prefixes: firecrawl_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}fc-([0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 64
  whole_word: true
  hosts: "*.firecrawl.dev"

- name: wandb_legacy_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: wandb_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([0-9a-f]{40})'
  also: " \t\r\n\"'\\:=>+"
  reach: 72
  whole_word: true
  hosts: api.wandb.ai

- name: crates_token
  source: rust-lang/crates.io crates/crates_io_database/src/utils/token.rs
  prefixes: [cargo_registry_token, "cargo login", "[registry]"]
  any_case: true
  rest: '(?:(?:[\s+\\]|\\[nr]){1,6}token)?(?:[\s"''\\:=>+]|\\[nrt]){1,12}cio([[:alnum:]]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 88
  whole_word: true
  mixed_case: true
  hosts: crates.io

- name: cloudflare_legacy_token
  source: cloudflare/cloudflare-docs src/content/docs/fundamentals/api/get-started/token-formats.mdx
  prefixes: [cloudflare_api_token, cf_api_token]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([\w-]{40})'
  also: " \t\r\n\"'\\:=>+"
  reach: 72
  whole_word: true
  mixed_case: true
  sample: Sn3lZJTB
  hosts: api.cloudflare.com

- name: cloudflare_global_key
  source: cloudflare/cloudflare-docs src/content/docs/fundamentals/api/get-started/token-formats.mdx
  prefixes: [cloudflare_api_key, cf_api_key, x-auth-key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([0-9a-f]{37,45})'
  also: " \t\r\n\"'\\:=>+"
  reach: 72
  whole_word: true
  hosts: api.cloudflare.com

- name: azure_client_secret
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: [azure_client_secret, arm_client_secret]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([\w~.-]{3}[78]Q~[\w~.-]{31,34})'
  also: " \t\r\n\"'\\:=>+~."
  reach: 72
  whole_word: true
  mixed_case: true
  hosts: login.microsoftonline.com

- name: azure_devops_token
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: [azure_devops_, azdo_]
  any_case: true
  rest: '\w{0,24}(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]]{52}JQQJ9[9DH][[:alnum:]]{26}|[a-z2-7]{52})'
  also: " \t\r\n\"'\\:=>+"
  reach: 136
  whole_word: true
  hosts: [dev.azure.com, "*.dev.azure.com", "*.visualstudio.com"]

- name: azure_registry_key
  source: microsoft/security-utilities GeneratedRegexPatterns/PreciselyClassifiedSecurityKeys.json
  prefixes: [acr_password, registry_password, registry_server_password, .azurecr.io]
  any_case: true
  rest: '(?:\s[\w\s=-]{1,80}?\s(?:-p|--password))?(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]+/]{42}\+ACR[A-D][[:alnum:]+/]{5})'
  also: " \t\r\n\"'\\:=>+/"
  reach: 160
  mixed_case: true
  hosts: "*.azurecr.io"

- name: hetzner_token
  source: hetznercloud/cli internal/cmd/context/create.go
  prefixes: hcloud_token
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([[:alnum:]]{64})'
  also: " \t\r\n\"'\\:=>+"
  reach: 96
  whole_word: true
  mixed_case: true
  hosts: [api.hetzner.cloud, api.hetzner.com]

- name: datadog_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [dd_api_key, dd-api-key, datadog_api_key, dd_app_key, dd-application-key, datadog_app_key]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([0-9a-f]{40}|[0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 72
  whole_word: true
  hosts: ["*.datadoghq.com", "*.datadoghq.eu", "*.ddog-gov.com"]

- name: twilio_token
  source: scanner mongodb/kingfisher data/rules/twilio.yml
  prefixes: twilio_auth_token
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}([0-9a-f]{32})'
  also: " \t\r\n\"'\\:=>+"
  reach: 64
  whole_word: true
  hosts: "*.twilio.com"

- name: telegram_bot_token
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: [telegram_bot_token, telegram_token]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}\d{8,12}:(A[\w-]{34})'
  also: " \t\r\n\"'\\:=>+"
  reach: 80
  whole_word: true
  mixed_case: true
  hosts: api.telegram.org

- name: discord_bot_token
  source: discord/discord-api-docs developers/reference.mdx
  prefixes: [discord_bot_token, discord_token]
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}[MNO][\w-]{23,27}\.[\w-]{6}\.([\w-]{27,})'
  also: " \t\r\n\"'\\:=>+."
  reach: 112
  whole_word: true
  mixed_case: true
  hosts: [discord.com, "*.discord.com", gateway.discord.gg]

- name: mailgun_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: mailgun_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}(key-[0-9a-f]{32}|[0-9a-f]{32}-[0-9a-f]{8}-[0-9a-f]{8})'
  also: " \t\r\n\"'\\:=>+"
  reach: 80
  whole_word: true
  hosts: [api.mailgun.net, api.eu.mailgun.net]

- name: resend_key
  source: resend/resend-node src/api-keys/api-keys.spec.ts
  prefixes: resend_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}re_([[:alnum:]]{8}_[[:alnum:]]{24})'
  also: " \t\r\n\"'\\:=>+"
  reach: 64
  whole_word: true
  mixed_case: true
  hosts: api.resend.com

# Its own prefix, pat, starts too many words.
- name: airtable_token
  source: scanner trufflesecurity/trufflehog pkg/detectors/airtablepersonalaccesstoken
  prefixes: airtable_
  any_case: true
  rest: '\w{0,24}(?:[\s"''\\:=>+]|\\[nrt]){1,12}pat[[:alnum:]]{14}\.([0-9a-f]{64})'
  also: " \t\r\n\"'\\:=>+."
  reach: 136
  whole_word: true
  hosts: "*.airtable.com"

- name: cursor_key
  source: scanner betterleaks/betterleaks config/betterleaks.toml
  prefixes: cursor_api_key
  any_case: true
  rest: '(?:[\s"''\\:=>+]|\\[nrt]){1,12}key_([0-9a-f]{64})'
  also: " \t\r\n\"'\\:=>+"
  reach: 96
  whole_word: true
  hosts: [api.cursor.com, "*.cursor.sh"]

# ---- No one provider's ----

# PEM, OpenSSH and OpenPGP, whatever stands between the lines. Code that only names the first line passes.
- name: private_key
  source: RFC 7468 §10, RFC 4880 §6.2
  prefixes: [PRIVATE KEY-----, PRIVATE+KEY-----, PRIVATE KEY BLOCK-----]
  lines: after

# The same without its first line: how PKCS #8, PKCS #1, SEC 1 and OpenSSH's own format start in base64.
- name: private_key
  source: RFC 5208 §5, RFC 8017 §A.1.2, RFC 5915 §3, RFC 8410 §7, openssh/openssh-portable PROTOCOL.key
  prefixes: [IBADANBgkqhkiG9w0BAQEFAA, IBAAKCAQEA, IBAAKCAYEA, IBAAKCAgEA, IBAAKBgQ, MHcCAQEEI, MHQCAQEEI, MIGkAgEBBD,
             MIHcAgEBBEI, AgEAMBMGByqGSM49, AgEAMBAGByqGSM49, MC4CAQAwBQYDK2V, b3BlbnNzaC1rZXktdjE]
  lines: around

- name: putty_private_key
  source: the.earth.li/~sgtatham/putty/latest/htmldoc/AppendixC.html
  prefixes: "Private-Lines:"
  rest: ' ?\d+(?:\s|\\+[rn])+([[:alnum:]+/]{44,64}(?:(?:\s|\\+[rn])+[[:alnum:]+/]{8,64})*)'
  also: " \t\r\n\\+/"
  reach: 2400
  mixed_case: true

# The members of an RSA key, which their lengths give away.
- name: private_jwk
  source: RFC 7518 §6.3.2
  prefixes: ['"d"', '"p"', '"q"', '"dp"', '"dq"', '"qi"', '"d\', '"p\', '"q\', '"dp\', '"dq\', '"qi\']
  rest: '(?:\\*")? ?: ?\\*"([\w-]{170,171}|[\w-]{255,256}|[\w-]{341,342}|[\w-]{511,512}|[\w-]{682,683})\\*"'
  also: " :\"\\"
  reach: 700
  mixed_case: true
  random: true

# A curve's key is as long as a digest, so another member must stand after it, or before it.
- name: private_jwk
  source: RFC 7518 §6.2.2, RFC 8037 §2
  prefixes: ['"d"', '"d\']
  rest: '(?s)(?:\\*")? ?: ?\\*"([\w-]{43}|[\w-]{64}|[\w-]{76}|[\w-]{88})\\*".{0,240}?"(?:kty|crv)\\*"'
  also: " \t\r\n:\"\\,[]"
  reach: 340
  mixed_case: true
  random: true

- name: private_jwk
  source: RFC 7518 §6.2.2, RFC 8037 §2
  prefixes: ['"crv"', '"crv\']
  rest: '(?s).{0,400}?"d\\*" ?: ?\\*"([\w-]{43}|[\w-]{64}|[\w-]{76}|[\w-]{88})\\*"'
  also: " \t\r\n:\"\\,[]"
  reach: 500
  mixed_case: true
  random: true

# RFC 3986 §3.2.1
- name: url_password
  source: Postern itself
  prefixes: "://"
  rest: '[\w.%+~$@-]{0,64}:([\w.%+~!$&*()=,;^-]{8,128})@[[:alnum:]\[]'
  also: ".%+~!$&*()=,;^:@["
  password: true

- name: jdbc_password
  source: Postern itself
  prefixes: "jdbc:"
  rest: '[a-z0-9]+:[\w.%+~&=,;:/?@-]{1,200}[?&;](?i:password)=([\w.%+~!$*()^@#-]{8,64})'
  also: ".%+~!$&*()=,;^:@/?#"
  password: true

# A git delta may copy a token's prefix from a version of the file that only the server has. GitHub's and npm's
# are still known by their checksum. The prefix is what the pack's decoder puts in place of such a copy.
- name: token_in_git_delta
  source: Postern itself
  prefixes: "\x1a(gap)\x1a"
  rest: '([[:alnum:]]{36})'
  checksum: crc32_base62

- name: jwt
  source: Postern itself
  prefixes: eyJ
  rest: '[\w-]{10,}\.eyJ[\w-]{10,}(?:\.[\w-]*)?'
  also: .
  whole_word: true
  guess: true

- name: password_assignment
  source: Postern itself
  prefixes: [password, passwd]
  rest: '\\?["'']? ?[:=] ?\\?["'']?([\w%+~!$*^@#-]{8,64})(?:["''\\\s&]|$)'
  also: " \"'\\:=%+~!$*^@#&\r\n"
  reach: 80
  any_case: true
  password: true
  guess: true

- name: high_entropy
  source: Postern itself
  prefixes: [secret, api_key, apikey, _token]
  rest: '\\?["'']? ?[:=] ?\\?["'']?([[:alnum:]+/]{24,})'
  also: " \"'\\:=+/"
  reach: 120
  any_case: true
  password: true
  guess: true
