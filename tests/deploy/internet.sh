# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after common.sh: the guides' hosts under their true names, so that no policy needs a change.
# One origin on loopback plays them all. It answers `the real key` to a request that has $real_key, or
# `the second key` for $second_key, and logs each.

internet_names=(api.anthropic.com api.github.com docs.python.org example.com)
internet_address=11.0.0.1 # Postern would refuse a range that is kept for tests
real_key=guide-$(openssl rand -hex 20)
second_key=guide-$(openssl rand -hex 20)

ip address add $internet_address dev lo
make_certificate internet -addext "subjectAltName=$(printf DNS:%s, "${internet_names[@]}")IP:$internet_address"
cat internet.pem internet.key >internet.both
cat >internet.cfg <<CONFIG
global
  maxconn 100
frontend origin
  mode http
  timeout client 1m
  bind $internet_address:443 ssl crt $work/internet.both
  log stdout format raw local0
  log-format "%[var(txn.host)] %[var(txn.key)]"
  http-request set-var(txn.host) req.hdr(host)
  http-request set-var(txn.key) str(without)
  http-request set-var(txn.key) str(real) if { req.hdr(x-api-key) $real_key } || { req.hdr(authorization) "Bearer $real_key" }
  http-request set-var(txn.key) str(second) if { req.hdr(x-api-key) $second_key }
  http-request return content-type text/plain lf-string "the origin got the %[var(txn.key)] key\n" if { var(txn.key) -m str real second }
  http-request return status 401
CONFIG
haproxy -db -f internet.cfg >internet.log 2>haproxy.log &

printf '%s\n' "127.0.0.1 localhost $HOSTNAME" "$internet_address ${internet_names[*]}" >hosts
echo "nameserver 127.0.0.1" >resolv.conf
chmod 644 hosts resolv.conf internet.pem
mount --bind hosts /etc/hosts
mount --bind resolv.conf /etc/resolv.conf
mount --bind internet.pem /etc/ssl/certs/ca-certificates.crt
unset SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
await curl -s https://$internet_address/

# serve_names OPTION... for containers, which do not share /etc/hosts. It forwards nothing. Needs dnsmasq.
serve_names() {
  dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --user=root --no-resolv --no-hosts --local=/#/ \
    --host-record="$(printf %s, "${internet_names[@]}")$internet_address" --log-queries --log-facility=- "$@" 2>"$work/names.log" &
}

# make_images, after podman.sh, makes the images that the guides name: Postern's with the origin's root, and an agent's.
make_images() {
  local container
  container=$(podman create --network none localhost/postern)
  podman cp "$work/internet.pem" "$container:/etc/ssl/certs/ca-certificates.crt"
  podman cp "$postern" "$container:/usr/bin/postern"
  podman commit --quiet "$container" registry.example.com/postern >/dev/null
  container=$(podman create --network none localhost/postern-test sh)
  podman cp "$tests/agent.sh" "$container:/usr/local/bin/claude"
  podman cp "$postern" "$container:/usr/bin/postern"
  podman commit --quiet "$container" registry.example.com/agent >/dev/null
}
