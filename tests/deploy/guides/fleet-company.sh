# shellcheck shell=bash disable=SC1090,SC1091,SC2034,SC2154
# gateway.md: a company with two teams, from its files to the auditor's verdict. Needs nothing more.

# ask FILE CURL_OPTION... prints the reason of a refusal, or else the origin's answer, for the agent with those variables.
ask() (
  source "./$1"
  [[ ${*: -1} == "$model" ]] || ANTHROPIC_API_KEY=
  reason=$(curl -s -o answer -w '%header{postern-reason}' -H "X-Api-Key: $ANTHROPIC_API_KEY" "${@:2}") || reason="curl $?"
  echo "${reason:-$(<answer)}"
)
model=https://api.anthropic.com/v1/models
real="the origin got the real key" second="the origin got the second key"
answers() { [[ $(ask "${@:2}") == "$1" ]]; }
# soon WHAT ANSWER FILE CURL_OPTION...
soon() { await answers "${@:2}" && echo "ok: $1"; }
audit_has() { await jq -se "any($2)" audit.jsonl && echo "ok: $1"; }
status_of() { "$@" &>status.log && echo 0 || echo $?; }

# Two issuers with one key. The CI service's is found by discovery, and the cluster's in a file.
ci=token.actions.githubusercontent.com
base64url() { basenc --base64url --wrap 0 | tr -d =; }
openssl genrsa -out issuer.key 2048
mkdir -p issuer/.well-known
jq -n --arg n "$(openssl rsa -in issuer.key -noout -modulus | cut -d= -f2 | basenc --decode --base16 | base64url)" \
  '{keys: [{kty: "RSA", kid: "1", e: "AQAB", $n}]}' | tee cluster.jwks >issuer/jwks
jq -n --arg issuer https://$ci '{$issuer, jwks_uri: "\($issuer)/jwks"}' >issuer/.well-known/openid-configuration
make_certificate ci -addext subjectAltName=DNS:$ci
cat ci.pem >>"$work/internet.pem"
echo "127.0.0.3 $ci" >>"$work/hosts"
(cd issuer && exec openssl s_server -quiet -WWW -accept 127.0.0.3:443 -cert ../ci.pem -key ../ci.key) &>"$work/issuer.log" &
# jwt CLAIMS
jwt() {
  local signed
  signed=$(printf '{"alg":"RS256","kid":"1"}' | base64url).$(jq -njc "{aud: \"postern\", iat: (now | floor),
    exp: (now + 600 | floor)} + $1" | base64url)
  echo "$signed.$(printf %s "$signed" | openssl dgst -sha256 -sign issuer.key | base64url)"
}
as() { echo "--proxy http://any:$(jwt "$1")@127.0.0.1:3128"; }

doc=guides/gateway.md section="Multiple teams"
mkdir teams
block yaml 1 >postern.yaml
block yaml 2 >company.yaml
block text >vendors.txt
block yaml 3 >teams/search.yaml
block yaml 4 >teams/ads.yaml
commands=$(block sh)
run_commands "${commands/ADS_KEY=…/ADS_KEY=$second_key}"
proxy=$! log=$output
await listens 3128
follow 2
expect "each team's agent gets its team's key" "$real $second" "$(grep -o 'the origin got.*' "$output" | xargs)"
expect_output "the ceiling refuses what a team allows" ceiling
expect "and that does not arrive" 0 "$(grep -c ^example.com "$work/internet.log")"
expect "no agent sees a key" 0 "$(cat "$output" ./*.env | grep -cF -e "$real_key" -e "$second_key")"
audit_has "the audit names the team and its key" '.agent == "build" and .profile == "ads" and .credentials == ["ADS_KEY"]'
expect "the list holds for a team" "" "$(ask ads.env https://docs.python.org/)"
expect "a team's rule does not hold for the other" no_rule "$(ask ads.env https://api.github.com/repos/acme/search)"

section="Review in CI"
follow
expect "the review is clean, and has the team's test" "0 0 2" "$(jq -r '[.errors, .warnings, .tests | length] | join(" ")' review.json)"
cp teams/ads.yaml ads.good
echo "rulez: []" >>teams/ads.yaml
expect "a team's typo fails it" 2 "$(status_of postern check --policy postern.yaml --strict --json)"
echo "models: {web: search}" >>teams/search.yaml
sed -i 's|^rules: \[|&allow: api.github.com/repos/acme/new/**, |' teams/search.yaml
soon "but holds up no other team's change" "" search.env https://api.github.com/repos/acme/new
expect "and the team keeps its last good file" "$second" "$(ask ads.env $model)"
mv ads.good teams/ads.yaml

section="Pods and CI jobs"
block yaml >>postern.yaml
pod='{iss: "https://kubernetes.default.svc.cluster.local", sub: "system:serviceaccount:search:indexer"}'
job="{iss: \"https://$ci\", sub: \"repo:acme/ads:ref:refs/heads/main\", repository: \"acme/ads\"}"
# shellcheck disable=SC2046
{
  soon "a CI job signs in, with keys by discovery" "$second" ads.env $(as "$job") $model
  for other in '{repository: "other/ads"}' '{aud: "other"}' '{exp: (now - 600 | floor)}'; do
    expect "but not with $other" 407 "$(curl -s -o /dev/null -w '%{http_connect}' $(as "$job + $other") $model || true)"
  done
}
jwt "$pod" >token
follow 1
expect_output "a pod signs in" "$real"
audit_has "under its account's name" '.agent == "system:serviceaccount:search:indexer" and .profile == "search"'
follow 2
soon "and is revoked by it" revoked search.env --proxy "http://pod:$(<token)@127.0.0.1:3128" $model

section="Behind a load balancer"
{ printf '%s\n' global "  maxconn 10" && block haproxy; } >balancer.cfg
haproxy -db -f balancer.cfg &>"$work/balancer.log" &
await listens 3000
direct=$(source ./search.env && echo "$HTTPS_PROXY")
expect "a request passes the balancer" "$real" "$(ask search.env --interface 127.0.0.9 --proxy "${direct%:*}:3000" $model)"
audit_has "the audit has the agent's own address" '.client // "" | startswith("127.0.0.9:")'
expect "nobody else may send the header" 400 \
  "$(curl -s -o /dev/null -w '%{http_code}' --haproxy-protocol --proxy "$direct" http://docs.python.org/ || true)"

section="Admin tokens"
api() { curl -s -o /dev/null -w '%{http_code}' --cacert admin.pem -H "Authorization: Bearer $1" "${@:3}" "https://localhost:9090/api/$2"; }
is_void() { [[ $(api "$(<dana.token)" marks) == 401 ]]; }
follow 1
soon "a team's admin revokes its agent" revoked ads.env $model
expect "and not the other team's of that name" "$real" "$(ask search.env $model)"
expect "nor may she" 403 "$(api "$(<dana.token)" revocations/build -d '{"profile": "search"}')"
audit_has "the audit says who it was" '.event == "revoke" and .agent == "build" and any(.[]; . == "dana")'
viewer=$(postern admin-token vic --role viewer --policy postern.yaml)
expect "a viewer looks, but does not revoke" "200 403" "$(api "$viewer" activity) $(api "$viewer" revocations/build -d {})"
follow 2
await is_void
echo "ok: her token can be voided"

section="Rotating keys"
has_read_keys() { (($(grep -c "the keys are read again" "$log") >= $1)); }
for step in 1 2; do
  follow $step
  await has_read_keys $step
  expect "step $step: old tokens and placeholders work" "$real 200" "$(ask search.env $model) $(api "$viewer" activity)"
done
postern env --policy postern.yaml --agent build --profile search >new.env
section="Evidence for an auditor" follow 1
follow 3
await has_read_keys 3
expect "step 3: new ones work, and old ones do not" "$real 401" "$(ask new.env $model) $(api "$viewer" activity)"

kill "$proxy"
wait "$proxy"
section="Evidence for an auditor"
mkdir auditor
cp audit.pub audit.jsonl auditor
cd auditor || exit
XDG_STATE_HOME=$PWD/none follow 2
expect_output "the public key alone verifies the audit, across the rotation" "the chain is intact"
expect "also in gzip" 0 "$(gzip <audit.jsonl | status_of postern audit verify --public-key audit.pub -)"
for edit in '3s/"agent":"/&x/' 3d '3{h;d};4G'; do
  expect "and shows the edit $edit" 1 "$(sed "$edit" audit.jsonl | status_of postern audit verify --public-key audit.pub -)"
done

section="Rotating keys"
openssl rand -base64 96 >keys
echo "{version: 1, keys: {file: keys}}" >file.yaml
echo "{version: 1, keys: {list: keys.list}}" >list.yaml
follow 4
expect "a key of several lines is the same in a list" "$(postern audit key --policy file.yaml)" "$(postern audit key --policy list.yaml)"
