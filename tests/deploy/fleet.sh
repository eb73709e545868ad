# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after common.sh: an origin, Redis and replicas on loopback, and agents to use them.

API_KEY=trial-$(openssl rand -hex 16)
REDISCLI_AUTH=$(openssl rand -hex 16)
export API_KEY REDISCLI_AUTH
ulimit -n "$(ulimit -Hn)"

make_certificate ca
make_certificate origin -addext subjectAltName=DNS:api.test
openssl rand -hex 32 >keys
echo "redis://:$REDISCLI_AUTH@127.0.0.1:6379" >redis-url
cat >postern.yaml <<'POLICY'
version: 1
rules:
  - {allow: [api.test/plain/**, api.test/stream/**, api.test/endless/**]}
  - {allow: api.test/limited/**, limit: {requests: 100000/h}}
  - {allow: api.test/once/**, limit: {requests: 1/h}}
  - {allow: api.test/marked/**, marks: tainted}
  - {deny: api.test/denied/**}
credentials:
  API_KEY: {hosts: api.test}
agents:
  auth: token
  profiles:
    coder: {credentials: API_KEY}
upstream:
  hosts: {api.test: "127.0.0.1:8443"}
  allow_private: 127.0.0.1/32
  ca_files: origin.pem
state: {redis: {file: redis-url}}
keys: {list: keys}
ca: {cert: ca.pem, key: ca.key}
limits: {drain_delay: 3s}
POLICY

# postern_cli COMMAND... runs it as an operator would, from a state folder that no replica uses.
postern_cli() { "$postern" "$@" --policy postern.yaml --state-dir operator; }

# It accepts only the real key. A stream lasts two seconds or so.
start_origin() {
  head -c 3072 /dev/zero >stream
  head -c 1048576 /dev/zero >endless
  cat >nginx.conf <<CONFIG
daemon off; master_process off; pid nginx.pid;
events { worker_connections 8192; multi_accept on; }
http {
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  log_format paths \$request_uri;
  server {
    listen 127.0.0.1:8443 ssl backlog=4096;
    ssl_certificate origin.pem; ssl_certificate_key origin.key; ssl_protocols TLSv1.3;
    access_log origin.log paths;
    root .;
    if (\$http_authorization != "Bearer $API_KEY") { return 401; }
    location / { return 200 "$(printf %01024d 0)"; }
    location /stream/ { limit_rate 1k; try_files /stream =404; }
    location /endless/ { limit_rate 512; try_files /endless =404; }
  }
}
CONFIG
  nginx -p "$work" -c nginx.conf -e nginx.log &
  await curl -sk https://127.0.0.1:8443/
}

start_store() {
  redis-server --bind 127.0.0.1 --requirepass "$REDISCLI_AUTH" --appendonly yes >>redis.log &
  store=$!
  await redis-cli -e ping
}

is_ready() { curl -sf "http://127.0.1.$1:9090/readyz"; }

# start_replica N: on 127.0.1.N, with a new state folder, as in a new pod.
start_replica() {
  local state
  state=$(mktemp -d "replica-$1.XXXX")
  "$postern" serve --policy postern.yaml --state-dir "$state" --audit "$state/audit.jsonl" --workers 1 \
    --listen "127.0.1.$1:3128" --admin "127.0.1.$1:9090" 2>"$state/log" &
  replica[$1]=$!
  audit[$1]=$state/audit.jsonl
  log[$1]=$state/log
  await is_ready "$1"
}
replica=()
audit=()
log=()

# make_agents COUNT writes a line of NAME:TOKEN for each to `agents`.
make_agents() {
  local number
  for number in $(seq "$1"); do
    echo "agent-$number:$(postern_cli token "agent-$number" --profile coder)"
  done >agents
}

write_placeholder() { postern_cli env --agent any --profile coder --json | jq -er .API_KEY >placeholder; }

# start_load OPTION... runs load.js, whose standard input is then descriptor 3.
start_load() {
  write_placeholder
  rm -f phases requests.jsonl
  mkfifo phases
  node "$tests/load.js" --agents agents --ca ca.pem --key placeholder "$@" >requests.jsonl <phases &
  load=$!
  exec 3>phases
}

stop_load() {
  echo stop >&3
  wait "$load"
}

has_lines() { (($(wc -l <"$1") >= $2)); }
