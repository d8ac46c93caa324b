# shellcheck shell=bash
# A local node: containerd and a kubelet.

write_node_config() { # INDEX
  cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"] # it would create /opt/containerd on the host
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:local"
restrict_oom_score_adj = true # root in a sandbox may lack CAP_SYS_RESOURCE
disable_apparmor = true
cni = { bin_dir = "$DEBIAN_TOOLS/usr/lib/cni", conf_dir = "$PWD/cni" }
TOML
  # Pods are routed, not bridged: on a bridge, stale ARP entries black out a reused address.
  cat >cni/pods.conflist <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "ptp",
  "ipam": {"type": "host-local", "dataDir": "/run/cni", "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[
    {"subnet": "$NET.0.0/16", "gateway": "$BRIDGE_IP", "rangeStart": "$NET.$1.2", "rangeEnd": "$NET.$1.254"}]]}}]}
JSON
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $NET.$1.1
healthzPort: 0
authentication: {x509: {clientCAFile: "$PKI/ca.crt"}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [$BRIDGE_IP]
clusterDomain: cluster.local
resolvConf: ""
maxPods: 250
kubeAPIQPS: 200
kubeAPIBurst: 400
failSwapOn: false
oomScoreAdj: 0
volumePluginDir: /var/lib/kubelet/flex
evictionHard: {memory.available: 100Mi} # naming one signal switches the disk signals off
imageGCHighThresholdPercent: 100 # a collected image could not be pulled again
YAML
}

# The kubelet overwrites these host-wide settings, so it is given stand-ins.
mask_sysctls() {
  local key
  for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
    cat "/proc/sys/$key" >"/run/${key##*/}"
    mount --bind "/run/${key##*/}" "/proc/sys/$key"
  done
}

boot_node() {
  local index=${1#node-} archive
  mkdir -p lib log cni
  mount --bind lib /var/lib
  mount --bind log /var/log
  mount -t tmpfs tmpfs /run
  mask_sysctls
  mount --make-rshared / # for volume mounts; the link to the host's mounts is already cut
  ip address replace "$NET.$index.1/16" dev cluster0
  write_node_config "$index"
  daemon containerd --config containerd.toml
  wait_for containerd test -S /run/containerd/containerd.sock
  for archive in "$STATE"/images/*.tar; do ctr -n k8s.io images import "$archive"; done
  daemon kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --node-ip="$NET.$index.1"
}
