# shellcheck shell=bash
# The local control plane: credentials, network, daemons and volumes.

new_cert() { # NAME SUBJECT [OPENSSL_ARGS...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 \
    -keyout "$PKI/$1.key" -out "$PKI/$1.crt" -subj "$2" "${@:3}" 2>>"$PKI/openssl.log"
}
new_leaf() { # CA NAME SUBJECT [OPENSSL_ARGS...]
  new_cert "${@:2}" -CA "$PKI/$1.crt" -CAkey "$PKI/$1.key" -addext basicConstraints=CA:FALSE
}

write_credentials() {
  mkdir -m 700 "$PKI"
  new_cert ca /CN=evenkeel
  new_cert proxy-ca /CN=front-proxy
  new_leaf proxy-ca proxy /CN=front-proxy-client
  new_leaf ca admin /O=system:masters/CN=admin
  new_leaf ca apiserver /CN=apiserver -addext \
    "subjectAltName=IP:$BRIDGE_IP,IP:$SERVICE_NET.0.1,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
  openssl ecparam -genkey -name prime256v1 -noout -out "$PKI/service-account.key"
  install -m 600 /dev/stdin "$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: admin}}]
clusters: [{name: local, cluster: {server: "https://$BRIDGE_IP:6443", certificate-authority: "$PKI/ca.crt"}}]
users: [{name: admin, user: {client-certificate: "$PKI/admin.crt", client-key: "$PKI/admin.key"}}]
YAML
}

# No link leaves this namespace, and it has no default route.
setup_network() {
  ip link set lo up
  ip link add cluster0 type bridge
  ip address add "$BRIDGE_IP/16" dev cluster0
  ip link set cluster0 up
  ip route add "$SERVICE_NET.0.0/16" dev cluster0 # connect() needs a route before kube-proxy's DNAT
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

boot_control() {
  setup_network
  daemon etcd --data-dir=etcd --unsafe-no-fsync
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
    --bind-address="$BRIDGE_IP" --advertise-address="$BRIDGE_IP" \
    --service-cluster-ip-range="$SERVICE_NET.0.0/16" --authorization-mode=RBAC --allow-privileged \
    --tls-cert-file="$PKI/apiserver.crt" --tls-private-key-file="$PKI/apiserver.key" \
    --client-ca-file="$PKI/ca.crt" --kubelet-preferred-address-types=InternalIP \
    --kubelet-client-certificate="$PKI/admin.crt" --kubelet-client-key="$PKI/admin.key" \
    --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file="$PKI/service-account.key" \
    --service-account-signing-key-file="$PKI/service-account.key" \
    --enable-aggregator-routing --requestheader-client-ca-file="$PKI/proxy-ca.crt" \
    --requestheader-allowed-names=front-proxy-client --requestheader-username-headers=X-Remote-User \
    --requestheader-group-headers=X-Remote-Group --requestheader-extra-headers-prefix=X-Remote-Extra- \
    --proxy-client-cert-file="$PKI/proxy.crt" --proxy-client-key-file="$PKI/proxy.key"
  wait_for "the API server" kubectl get --raw /readyz

  local client=(--kubeconfig="$KUBECONFIG" --kube-api-qps=200 --kube-api-burst=400)
  daemon kube-controller-manager "${client[@]}" --leader-elect=false --secure-port=0 \
    --root-ca-file="$PKI/ca.crt" --service-account-private-key-file="$PKI/service-account.key" \
    --flex-volume-plugin-dir="$PWD/flex"
  daemon kube-scheduler "${client[@]}" --leader-elect=false --secure-port=0
  # One proxy serves every node, as they share a network. The zeros keep it off host-wide settings.
  daemon kube-proxy "${client[@]}" --hostname-override=node-1 --conntrack-max-per-core=0 --oom-score-adj=0
  cat >Corefile <<CONF
. {
  bind $BRIDGE_IP
  kubernetes cluster.local in-addr.arpa {
    kubeconfig "$KUBECONFIG" local
  }
}
CONF
  daemon coredns -conf Corefile
}

# Every node sees the same directories, so a volume follows its pod as a network disk would.
volume_manifests() {
  local i
  cat <<YAML
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
YAML
  for i in {1..100}; do
    cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pool-$i}
spec:
  storageClassName: standard
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  local: {path: "$STATE/volumes/$i"}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}
YAML
  done
}

create_volumes() {
  install -d -m 777 "$STATE"/volumes/{1..100}
  volume_manifests | kc create --validate=false -f - >/dev/null
}
