# shellcheck shell=bash disable=SC2034,SC2154
# gateway.md: one proxy with tokens, then two replicas. Needs redis-server.

# reason_at PORT prints how the replica there answers the agent.
reason_at() {
  # shellcheck disable=SC1091
  (source build-17.env && curl -so /dev/null -w '%header{postern-reason}' --proxy "${HTTPS_PROXY%:*}:$1" https://example.com/)
}
is_revoked_at() { [[ $(reason_at "$1") == revoked ]]; }

doc=guides/gateway.md section="Tokens and profiles"
block yaml >postern.yaml
follow 1
proxy=$!
await listens 3128
follow 2
expect_swap_and_refusal
expect_audit build-17 GH_TOKEN block sh 3
follow 4
await is_revoked_at 3128
echo "ok: a revoked agent is refused"
kill "$proxy"
wait "$proxy"

section=Replicas
redis-server --bind 127.0.0.1 --save "" >"$work/redis.log" &
await redis-cli -e ping
block yaml >>postern.yaml
follow
await listens 3128
await listens 3129

section="Tokens and profiles"
follow 2
expect_swap_and_refusal
expect "the second replica takes the same token, under the same CA" no_rule "$(reason_at 3129)"
follow 4
await is_revoked_at 3129
echo "ok: a revocation reaches it"
