# shellcheck shell=bash
# Container images made of the host's own programs, so that no registry or builder is needed.

# Lists the libraries that the files at or under PATH load.
libraries_of() {
  { find -L "$1" -type f \( -executable -o -name '*.so*' \) -exec ldd {} \; 2>/dev/null || true; } |
    sed -nE 's|^\s(\S+ => )?(/.*) \(0x.*|\2|p'
}

copy_listed() { # ROOT
  xargs -r -d '\n' realpath --no-symlinks | sort -u |
    xargs -r -d '\n' cp --dereference --parents --remove-destination -t "$1"
}

# Directories keep their host paths and programs go on the PATH. A program inside one of the
# directories is linked instead, because it may find its libraries relative to itself, as java does.
fill_root() { # ROOT PATH...
  local root=$1 path real
  install -d "$root/usr/local/bin"
  install -d -m 1777 "$root/tmp"
  for path in "${@:2}"; do
    [[ -e $path ]] || die "no such program or directory: $path"
    real=$(realpath "$path")
    { libraries_of "$real"; [[ ! -d $real ]] || find -L "$real" -type f; } | copy_listed "$root"
  done
  for path in "${@:2}"; do
    real=$(realpath "$path")
    if [[ -f $root$real ]]; then ln -sf "$real" "$root/usr/local/bin/${path##*/}"
    elif [[ -f $real ]]; then cp "$real" "$root/usr/local/bin/${path##*/}"
    fi
  done
}

# Writes the `docker save` format, whose short names containerd expands just as the kubelet does.
build_image() ( # ARCHIVE NAME:TAG PATH... [-- ENTRYPOINT...]
  archive=$1 name=$2 paths=()
  [[ $name =~ ^[a-z0-9][a-z0-9._/-]*:[[:alnum:]_][[:alnum:]_.-]*$ ]] || die "not NAME:TAG: $name"
  [[ $name != *:latest ]] || die "the kubelet always pulls :latest; use another tag"
  shift 2
  while (($#)) && [[ $1 != -- ]]; do paths+=("$1") && shift; done
  ((${#paths[@]})) || die "$name needs at least one program or directory"
  entrypoint=("${@:2}")
  if (($# == 0)) && [[ -f ${paths[0]} ]]; then entrypoint=("/usr/local/bin/${paths[0]##*/}"); fi

  work=$(mktemp -d "$archive.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  fill_root "$work/root" "${paths[@]}"
  tar -C "$work/root" --owner=0 --group=0 --mode=a+rX -cf "$work/layer.tar" .
  # Each word of the entrypoint gets a prefix, or jq would take "-x" for its own option.
  jq -n --arg arch "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" --arg layer "$(sha256sum <"$work/layer.tar")" '{
    os: "linux", architecture: $arch, rootfs: {type: "layers", diff_ids: ["sha256:" + $layer[:64]]},
    config: {User: "65532:65532", Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], Entrypoint: [$ARGS.positional[][1:]]}
  }' --args "${entrypoint[@]/#/:}" >"$work/config.json"
  jq -n --arg name "$name" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$work/manifest.json"
  tar -C "$work" -cf "$archive" manifest.json config.json layer.tar
)
