# shellcheck shell=bash
# The programs that the local cluster is made of.

# Debian 12's etcd is too old for streaming lists; Debian 13's builds of these also run on 12.
DEBIAN_SUITE=trixie
DEBIAN_PACKAGES=(etcd-server containerd containernetworking-plugins catatonit)

# Unpacked rather than installed, so that no service is started or enabled on the host.
unpack_debian_packages() (
  stamp="$DEBIAN_SUITE ${DEBIAN_PACKAGES[*]}"
  if grep -qsxF "$stamp" "$DEBIAN_TOOLS/stamp"; then return; fi
  say "Unpacking from Debian $DEBIAN_SUITE into $TOOLS: ${DEBIAN_PACKAGES[*]}"
  apt-get -qq update >&2
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "the local cluster needs Debian; elsewhere, install Docker so that kind is used"
  rm -rf "$DEBIAN_TOOLS" "$TOOLS/apt"
  mkdir -p "$TOOLS/apt/lists/partial"
  cd "$TOOLS/apt" || exit
  echo "deb $mirror $DEBIAN_SUITE main" >sources.list
  apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User=root)
  "${apt[@]}" update >&2
  "${apt[@]}" download "${DEBIAN_PACKAGES[@]}" >&2
  for deb in *.deb; do dpkg-deb -x "$deb" "$DEBIAN_TOOLS"; done
  rm -r "$TOOLS/apt"
  echo "$stamp" >"$DEBIAN_TOOLS/stamp"
)

backend_install() {
  need_debian runc iptables ip:iproute2 openssl
  unpack_debian_packages
  conda_install kubernetes-server=1.34 kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet
  conda_install kubernetes-client=1.34 kubectl
  conda_install coredns coredns
}
