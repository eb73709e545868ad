# What a sandbox is given of the user's own set-up. Paths are below the home, and may have the shell's wildcards.
# All else is a regular expression for a whole name, in any letter case. A key's name is that of the tables
# around it and its own, with dots between.
#
# A group is for the preset of its name, and `tools` for every run.
#
#   files       Copied, with secrets masked. A folder stands for all in it.
#     format    json, toml, xml, or lines of KEY=VALUE. Without one, it is any text.
#     logins    Keys that are left out unless they hold a placeholder. The user is told.
#     without   Keys that are left out without a word, `but` for these and all below them.
#     merges    The agent writes it too, and keeps the keys that the user's does not have.
#   sign_in     Where the agent keeps its placeholders, for another project's home to take.
#   variables   Passed on, unless they log in or name a path.
#   installed   Programs, which are shown read-only: the entries of `folder` that have these `names`.

# Where a variable says that something is elsewhere. Inside, it is in its usual place.
moved:
  - {path: .npmrc, to: [$npm_config_userconfig, $NPM_CONFIG_USERCONFIG]}
  - {path: .config/pip/pip.conf, to: $PIP_CONFIG_FILE}
  - {path: .config/uv/uv.toml, to: $UV_CONFIG_FILE}
  - {path: .config/go/env, to: $GOENV}
  - {path: .cargo, to: $CARGO_HOME}
  - {path: .gradle, to: $GRADLE_USER_HOME}
  - {path: .claude, to: $CLAUDE_CONFIG_DIR}
  - {path: .claude.json, to: $CLAUDE_CONFIG_DIR/.claude.json}
  - {path: .codex, to: $CODEX_HOME}
  - {path: .gemini, to: $GEMINI_CLI_HOME/.gemini}
  - {path: .config, to: $XDG_CONFIG_HOME}
  - {path: .cache, to: $XDG_CACHE_HOME}
  - {path: .local/share, to: $XDG_DATA_HOME}

login_variables: '.*(token|password|passphrase|secret|username|[_:]_auth|_ident|_key|_cert|_ca|[_-]proxy|_noproxy|otp|headers)'
# Texts in which any name or flag that suggests a secret has its value masked, and not only a known format.
files_of_settings: '.*\.env|\.env.*|.*\.(sh|bash|zsh|ini|conf|cfg)|.*(credential|token|secret|auth|mcp|config|settings).*\.(json|toml|ya?ml)'
# In a folder that is copied.
never_copied: '\.git|[._]netrc|\.(npmrc|pypirc|pgpass|git-credentials|credentials\.json)'

groups:
  # By `npm help config`, and the settings pages of Yarn, pnpm, Bun, pip, uv, Poetry, Cargo, Go, Maven and Gradle.
  tools:
    files:
      - path: [.npmrc, .yarnrc, .yarnrc.yml, .config/pnpm/rc, .config/pnpm/config.yaml, .nvm/versions/node/*/etc/npmrc]
        format: lines
        logins: '(.*:)?(_auth|_authToken|_password|username|password|key|cert|keyfile|certfile|tokenHelper|otp)|npmAuth(Token|Ident)'
        without: '(.*:)?(ca|ca\[\]|cafile)|httpsCaFilePath|(https?-?)?proxy|no-?proxy|cache|store-?dir'
      - path: [.bunfig.toml, .config/.bunfig.toml]
        format: toml
        logins: 'install\..*\.(token|username|password)'
        without: 'install\.(ca|cafile|cache\.dir)'
      - path: [.config/pip/pip.conf, .pip/pip.conf]
        format: lines
        logins: 'client.cert'
        without: 'cert|proxy|cache.dir|log|keyring.provider'
      - path: [.config/uv/uv.toml, .config/pypoetry/config.toml]
        format: toml
        logins: '(http-basic|pypi-token)(\..*)?'
        without: '(pip\.)?keyring-provider|cache-dir|https?-proxy'
      - path: [.cargo/config.toml, .cargo/config]
        format: toml
        logins: 'registr(y|ies\..*)\.(token|secret-key)'
        without: 'http\.(proxy|cainfo)|.*credential-providers?|credential-alias'
      - {path: .config/go/env, format: lines, logins: GOAUTH, without: 'GO(MOD)?CACHE|GOTMPDIR'}
      - {path: .m2/settings.xml, format: xml, logins: 'settings\.servers\.server|.*\.login', without: 'settings\.proxies'}
      - path: .gradle/gradle.properties
        format: lines
        logins: '.*(password|passphrase|token|secret|key)'
        without: 'systemProp\..*(proxy|trustStore).*'
      - path: .inputrc
    variables: '(npm_config|pnpm_config|yarn|pip|uv)_.*|GO(PROXY|NOPROXY|PRIVATE|NOSUMDB|SUMDB|FLAGS|INSECURE|TOOLCHAIN)|RUSTFLAGS|HF_ENDPOINT|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)'
    # Its cache and the project are on different mounts.
    set: {UV_LINK_MODE: copy}
    installed:
      - {folder: .local/share/uv/python, variable: UV_PYTHON_INSTALL_DIR, names: '(cpython|pypy|graalpy)-.*'}
      - {folder: .pyenv/versions, names: '.*'}
      # Playwright's MCP server keeps its browser's profile there too.
      - {folder: .cache/ms-playwright, variable: PLAYWRIGHT_BROWSERS_PATH, names: '(chromium|firefox|webkit|ffmpeg).*-\d+'}
      - {folder: .cache/puppeteer, variable: PUPPETEER_CACHE_DIR, names: 'chrome|chrome-headless-shell|firefox'}
      - {folder: .cache/Cypress, variable: CYPRESS_CACHE_FOLDER, names: '[\d.]+'}
      # term(5): an entry lies under its first letter, or that in hexadecimal.
      - {folder: .terminfo, variable: TERMINFO, names: '\w\w?'}

  # By the program of 2.1.358.
  claude-code:
    commands: 'claude|claude-code(@.*)?'
    files:
      - path: [.claude/*.md, .claude/*.sh, .claude/*.py, .claude/*.js, .claude/keybindings.json, .claude/agents,
               .claude/commands, .claude/hooks, .claude/output-styles, .claude/rules, .claude/scripts, .claude/skills,
               .claude/themes, .claude/plugins/installed_plugins.json, .claude/plugins/known_marketplaces.json,
               .claude/plugins/cache, .claude/plugins/marketplaces]
      - path: .claude/settings.json
        format: json
        merges: true
        logins: 'apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh|env\.(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)'
        without: 'otelHeadersHelper|env\.(.*_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)'
      - path: .claude.json
        format: json
        merges: true
        without: '.*'
        but: 'mcpServers|theme|editorMode|verbose|autoCompactEnabled|hasCompletedOnboarding|lastOnboardingVersion|projects\.{project}\.(mcpServers|allowedTools|(en|dis)abledMcp(json)?Servers|hasTrustDialogAccepted)'
    sign_in:
      - {path: .claude/.credentials.json, without: 'mcpOAuth.*|pluginSecrets'}
      - {path: .claude.json, without: '.*', but: 'oauthAccount|primaryApiKey|hasCompletedOnboarding'}
    variables: 'ANTHROPIC_(.*MODEL.*|.*BASE_URL|BETAS)|CLAUDE_CODE_(USE|SKIP|DISABLE|ENABLE|MAX|EFFORT|SUBAGENT)_.*|MAX_(THINKING|MCP_OUTPUT)_TOKENS|(BASH|MCP|API)_.*TIMEOUT.*|DISABLE_(TELEMETRY|AUTOUPDATER|ERROR_REPORTING|PROMPT_CACHING)'
    # Else it first tries GitHub's SSH port.
    set: {CLAUDE_CODE_PLUGIN_PREFER_HTTPS: '1'}

  # By the program of 0.177.3.
  codex:
    commands: 'codex(@.*)?'
    files:
      - path: [.codex/*.md, .codex/hooks.json, .codex/agents, .codex/hooks, .codex/prompts, .codex/rules, .codex/skills/*,
               .agents/skills]
      - path: [.codex/config.toml, .codex/*.config.toml]
        format: toml
        merges: true
        logins: '.*\.(experimental_)?bearer_token'
        without: 'projects|(cli_auth|mcp_oauth)_credentials_store'
        but: 'projects\.{project}'
    sign_in:
      - path: .codex/auth.json
    variables: OPENAI_(BASE_URL|ORGANIZATION|PROJECT)
    # It ignores the variable, and `codex login --with-api-key` would write this.
    api_key:
      variable: OPENAI_API_KEY
      path: .codex/auth.json
      text: '{"auth_mode": "apikey", "OPENAI_API_KEY": "{key}"}'
      unless_users_has: refresh_token

  # By the program of 0.72.0.
  gemini-cli:
    commands: 'gemini|gemini-cli(@.*)?'
    files:
      - path: [.gemini/*.md, .gemini/keybindings.json, .gemini/agents, .gemini/commands, .gemini/extensions, .gemini/hooks,
               .gemini/policies, .gemini/skills, .agents/skills]
      # Its sandbox takes a container engine, whose socket would be a way out.
      - {path: .gemini/settings.json, format: json, merges: true, without: '(tools\.)?sandbox'}
      - {path: .gemini/trustedFolders.json, format: json, merges: true}
    sign_in:
      - path: [.gemini/oauth_creds.json, .gemini/google_accounts.json]
      - {path: .gemini/settings.json, without: '.*', but: 'security\.auth\.selectedType'}
    variables: 'GEMINI_(MODEL|DEFAULT_AUTH_TYPE|CLI_TRUST_WORKSPACE)|GOOGLE_(GENAI_.*|CLOUD_(PROJECT|PROJECT_ID|LOCATION)|.*_BASE_URL)'

  bedrock:
    variables: 'AWS_(DEFAULT_)?REGION|CLAUDE_CODE_USE_(BEDROCK|MANTLE)'
    # The SDKs would look for their cloud's metadata service.
    set: {AWS_EC2_METADATA_DISABLED: 'true'}
  vertex:
    variables: 'CLOUD_ML_REGION|VERTEX_REGION_.*|ANTHROPIC_VERTEX_PROJECT_ID|CLAUDE_CODE_USE_VERTEX|GOOGLE_(GENAI_USE_VERTEXAI|CLOUD_(PROJECT|LOCATION))'
    set: {METADATA_SERVER_DETECTION: none, NO_GCE_CHECK: 'true'}

# Where the agents find the base URL of a model API, and its dialect. By Claude Code 2.1.361, Codex 0.182.0 and
# Gemini CLI 0.72.0. A relative path is read below the home and below the project.
base_urls:
  variables:
    ANTHROPIC_BASE_URL: anthropic
    ANTHROPIC_AWS_BASE_URL: anthropic
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: anthropic
    ANTHROPIC_FOUNDRY_BASE_URL: anthropic
    ANTHROPIC_GOOGLE_CLOUD_BASE_URL: anthropic
    ANTHROPIC_VERTEX_BASE_URL: anthropic
    ANTHROPIC_BEDROCK_BASE_URL: bedrock
    OPENAI_BASE_URL: openai
    CODEX_OSS_BASE_URL: openai
    GOOGLE_GEMINI_BASE_URL: gemini
    GOOGLE_VERTEX_BASE_URL: gemini
    CODE_ASSIST_ENDPOINT: gemini
  # A key at any depth counts if it is one of `keys`, or one of the variables above. A dotenv file has only `keys`.
  files:
    - path: [.claude/settings.json, .claude/settings.local.json, /etc/claude-code/managed-settings.json]
      format: json
    - path: [.codex/config.toml, .codex/*.config.toml, /etc/codex/config.toml]
      format: toml
      keys: {base_url: openai, openai_base_url: openai}
    - path: [.gemini/.env, .env]
      format: dotenv
      keys: {GOOGLE_GEMINI_BASE_URL: gemini, GOOGLE_VERTEX_BASE_URL: gemini, CODE_ASSIST_ENDPOINT: gemini}

# By Documentation/config in git/git.
git:
  # Postern has its own for these, or they need something that is not there.
  without: 'include(if)?\..*|core\.(excludesfile|attributesfile|fsmonitor|sshcommand|askpass|gitproxy)|credential\..*|maintenance\..*|trace2\..*|http\.(.*\.)?(proxy.*|sslcainfo|sslcapath|sslbackend|pinnedpubkey)'
  logins: 'http\.(.*\.)?(extraheader|cookiefile|savecookies|sslcert.*|sslkey.*)|.*\.(.*token|.*password|.*pass|.*secret|apikey)'
  signing: '(commit|tag|push)\.gpgsign|tag\.forcesignannotated'
  # What these name is copied too.
  paths: 'core\.hookspath|commit\.template|init\.templatedir|blame\.ignorerevsfile|mailmap\.file|diff\.orderfile|gpg\.ssh\.allowedsignersfile'
