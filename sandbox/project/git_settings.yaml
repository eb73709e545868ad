# The git settings that are known to be inert: they make git run no program, contact no server unasked, and read or
# write no file outside the repository. Only these stay in a repository that the agent has made. Source:
# Documentation/config in git/git at 1a3e64c6c4, and docs/man/git-lfs-config.adoc in git-lfs/git-lfs.
#
# `key` is a regular expression for the whole key, as `git config --list` prints it. `value` is one for the whole value.
# With `is_remote: true`, the value must be a URL of one of git's own transports. inert_config.cpp adds the settings
# that are inert only in some repositories: local and named remotes, partial clones and a submodule's `core.worktree`.

# What `git init` and `git clone` write.
- key: 'core\.(filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)'
  value: &boolean '(?i)true|false|yes|no|on|off|always|0|1|'
- key: 'core\.repositoryformatversion|index\.version|core\.(abbrev|compression)|gc\.auto|lfs\.repositoryformatversion'
  value: '-?[0-9]+'
- key: 'extensions\.(objectformat|compatobjectformat|refstorage)'
  value: 'sha1|sha256|files|reftable'
- key: 'extensions\.(worktreeconfig|relativeworktrees|preciousobjects)|core\.sparsecheckout(cone)?|index\.sparse'
  value: *boolean

# Remotes and branches.
- key: 'remote\..+\.(url|pushurl)|submodule\..+\.url|branch\..+\.(remote|pushremote)'
  is_remote: true
- key: 'remote\..+\.(fetch|push)|branch\..+\.merge'
  value: '[+^]?(refs/|HEAD)[^\x00-\x20]*'
- key: 'remote\..+\.(mirror|prune|prunetags|skipfetchall)|submodule\..+\.(active|shallow)'
  value: *boolean
- key: 'remote\..+\.tagopt'
  value: '--no-tags|--tags'
- key: 'remote\..+\.partialclonefilter'
  value: 'blob:none|blob:limit=[0-9]+[kmg]?|tree:[0-9]+'
- key: 'submodule\.active|branch\..+\.remote'
  value: '\.'
- key: 'submodule\..+\.update'
  value: 'checkout|rebase|merge|none'

# Text that git only records or shows.
- key: '(user|author|committer)\.(name|email)|branch\..+\.description'
  value: '(?s).*'
- key: 'init\.defaultbranch|checkout\.defaultremote|submodule\..+\.branch|branch\..+\.(vscode-merge-base|gh-merge-base)|remote\..+\.gh-resolved'
  value: '\w[\w./-]*'

# Preferences.
- key: '(pull|branch\..+)\.rebase|pull\.ff|merge\.ff|push\.default|core\.(autocrlf|eol|safecrlf)|color\.ui'
  value: '[a-z]+'
- key: 'merge\.conflictstyle|diff\.(algorithm|renames)|status\.showuntrackedfiles|receive\.denycurrentbranch'
  value: '[a-z3]+'
- key: 'core\.(quotepath|longpaths|untrackedcache|preloadindex|trustctime)|rerere\.(enabled|autoupdate)|advice\.\w+'
  value: *boolean
- key: 'fetch\.prune|push\.(autosetupremote|followtags)|rebase\.(autostash|autosquash|updaterefs)'
  value: *boolean
- key: 'uploadpack\.allowfilter|http\.receivepack|maintenance\.auto'
  value: *boolean
- key: 'core\.fsmonitor|(commit|tag)\.gpgsign'
  value: '(?i)false|no|off|0'
- key: 'alias\.[\w-]+'
  value: 'add|branch|checkout|commit|diff|log|restore|show|status|switch'

# What git-lfs writes.
- key: 'filter\.lfs\.(clean|smudge|process)'
  value: 'git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)'
- key: 'filter\.lfs\.required|lfs\.(.+\.)?locksverify'
  value: *boolean
- key: 'lfs\..+\.access'
  value: 'basic|none'
