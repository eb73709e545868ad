# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after common.sh: a Kubernetes cluster in this script's namespaces.

node_address=10.9.0.1 name_server=10.9.0.53 name_server6=fd00:9::53
cluster=$work/cluster
export KUBECONFIG=$cluster/kubeconfig HOME=$work/home
mkdir -p "$cluster" "$HOME"

# Needs etcd, kube-apiserver, kube-controller-manager and kubectl.
start_control_plane() (
  cd "$cluster" || exit
  ip address add $node_address dev lo
  make_certificate api -addext subjectAltName=IP:$node_address,DNS:kubernetes.default.svc.cluster.local
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >tokens.csv
  etcd --data-dir etcd --unsafe-no-fsync &>etcd.log &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address $node_address --advertise-address $node_address \
    --tls-cert-file api.pem --tls-private-key-file api.key --token-auth-file tokens.csv \
    --service-account-key-file api.pem --service-account-signing-key-file api.key \
    --service-account-issuer https://kubernetes.default.svc.cluster.local --service-cluster-ip-range 10.96.0.0/16 \
    --authorization-mode RBAC --kubelet-preferred-address-types InternalIP &>api.log &
  {
    kubectl config set-cluster test --server https://$node_address:6443 --certificate-authority "$cluster/api.pem"
    kubectl config set-credentials test --token "$token"
    kubectl config set-context test --cluster test --user test
    kubectl config use-context test
  } >/dev/null
  await kubectl get --raw /readyz
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --root-ca-file api.pem \
    --service-account-private-key-file api.key &>controllers.log &
  await kubectl get serviceaccount default
)

# After internet.sh and podman.sh. One node, with the images of make_images, and a Redis that pods know as `valkey`.
# Needs conntrack, containerd, containernetworking-plugins, catatonit, dnsmasq, iptables, kube-proxy, kube-scheduler,
# kubelet, redis-server and runc. Its network plug-in does not enforce NetworkPolicies.
start_node() {
  make_images
  export_images
  keep_the_machine_apart
  ip address add $name_server dev lo
  ip address add $name_server6 dev lo
  ip route add 10.96.0.0/16 dev lo src $node_address
  serve_names --bind-interfaces --listen-address $name_server,$name_server6 \
    --host-record valkey.default.svc.cluster.local,$node_address --host-record kubernetes.default.svc.cluster.local,10.96.0.1
  redis_password=$(openssl rand -hex 16)
  start_valkey
  (cd "$cluster" && start_containerd && start_kubelet)
  await kubectl wait --for=condition=Ready node/node --timeout 1s
}

start_valkey() {
  redis-server --bind $node_address --requirepass "$redis_password" --dir "$cluster" --appendonly yes >>"$cluster/redis.log" &
  valkey=$!
}

export_images() {
  mkdir "$cluster/pause"
  cp "$(command -v catatonit)" "$cluster/pause"
  tar -cC "$cluster/pause" . |
    podman import --quiet --change 'ENTRYPOINT ["/catatonit", "-P"]' - registry.example.com/pause >/dev/null
  podman tag registry.example.com/postern "registry.example.com/postern:$(yq -r .appVersion "$deploy/helm/postern/Chart.yaml")"
  # shellcheck disable=SC2046
  podman save --quiet --multi-image-archive --output /run/images.tar \
    $(podman images --format '{{.Repository}}:{{.Tag}}' 'registry.example.com/*')
}

# The kubelet writes to fixed folders, and wants settings of the kernel that no namespace has for itself. It gets
# files in their place.
keep_the_machine_apart() {
  local folder setting
  for folder in /var/lib /var/log; do mount -t tmpfs node $folder; done
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${setting#*=}" | install -D /dev/stdin "/run/settings/${setting%=*}"
    mount --bind "/run/settings/${setting%=*}" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
}

start_containerd() {
  mkdir networks
  cat >networks/pods.conflist <<'JSON'
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local",
  "ranges": [[{"subnet": "10.244.0.0/24"}], [{"subnet": "fd00:244::/64"}]],
  "routes": [{"dst": "0.0.0.0/0"}, {"dst": "::/0"}]}}]}
JSON
  cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example.com/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$cluster/networks"}
TOML
  containerd --config containerd.toml &>containerd.log &
  await ctr version
  ctr --namespace k8s.io images import /run/images.tar >/dev/null
  rm /run/images.tar
}

# It asks for no more rights than this script has.
start_kubelet() {
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $node_address
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$name_server]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
failSwapOn: false
protectKernelDefaults: true
oomScoreAdj: $(</proc/self/oom_score_adj)
maxOpenFiles: $(ulimit -Hn)
localStorageCapacityIsolation: false
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
volumePluginDir: /var/lib/kubelet/volume-plugins
syncFrequency: 2s
YAML
  kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --hostname-override node --node-ip $node_address &>kubelet.log &
  kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 &>scheduler.log &
  kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override node --cluster-cidr 10.244.0.0/24 --conntrack-max-per-core 0 \
    --oom-score-adj "$(</proc/self/oom_score_adj)" &>kube-proxy.log &
}

# With no registry, a pod must take the image that the node has.
use_the_nodes_images() { sed -i 's/^\( *\)image: .*/&\n\1imagePullPolicy: Never/' "$@"; }

add_quota() {
  kubectl create quota all --hard requests.cpu=20,requests.memory=20Gi,limits.cpu=20,limits.memory=20Gi >/dev/null
  await kubectl wait --for=jsonpath='{.status.used.limits\.cpu}'=0 quota/all --timeout 1s
}

# Prints the folder of the released chart, which it takes from the repository's history.
released_chart() {
  mkdir -p "$cluster/released"
  git -C "$deploy/.." archive e6b1a60:deploy/helm/postern | tar -xC "$cluster/released"
  echo "$cluster/released"
}
