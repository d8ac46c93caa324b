# shellcheck shell=bash
# Installs what is missing and says so, or fails naming it.

# Refreshes the lists first.
apt_get() { # PACKAGES ARG...
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  have apt-get || die "there is no apt-get here; install your system's equivalent of: $1"
  if ((EUID != 0)); then
    have sudo || die "there is no sudo here; as root, run: apt-get install $1"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update >&2
  "${apt[@]}" "${@:2}" >/dev/null
}

apt_install() { # PACKAGE...
  say "Installing with apt-get: $*"
  apt_get "$*" install --no-install-recommends --no-upgrade --no-remove "$@"
}

need_debian() { # PROGRAM[:PACKAGE]...
  local wanted missing=()
  for wanted; do have "${wanted%:*}" || missing+=("${wanted#*:}"); done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

conda_prefix() { echo "$TOOLS/conda/${1/=/-}"; } # PACKAGE[=VERSION]

# Installs the package into a prefix of its own, and changes nothing outside the cache.
conda_create() { # PACKAGE[=VERSION] PROGRAM...
  local client
  client=$(type -P micromamba mamba conda | sed -n 1p) || true
  [[ -n $client ]] || die "missing: ${*:2}. It is in conda-forge's $1, but there is no micromamba, mamba or conda" \
    "to install that with: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  say "Installing from conda-forge into $TOOLS: $1"
  rm -rf "$(conda_prefix "$1")"
  "$client" create -q -y -p "$(conda_prefix "$1")" --override-channels -c conda-forge "$1" >&2
}

# Puts the package's programs first on the scripts' PATH.
conda_install() { # PACKAGE[=VERSION] PROGRAM...
  local prefix program
  prefix=$(conda_prefix "$1")
  if [[ ! $TOOLS/bin/${*: -1} -ef $prefix/bin/${*: -1} ]]; then
    conda_create "$@"
    mkdir -p "$TOOLS/bin"
    for program in "${@:2}"; do ln -sf "$prefix/bin/$program" "$TOOLS/bin/$program"; done
  fi
}

need_conda() { have "$2" || conda_install "$1" "$2"; } # PACKAGE[=VERSION] PROGRAM
need_helm() { need_conda kubernetes-helm=4 helm; }

# Unpacked rather than installed, so that no service is started. Later releases package promtool apart.
need_prometheus() (
  if have prometheus && have promtool; then return; fi
  say "Unpacking with apt-get into $TOOLS: prometheus"
  mkdir -p "$TOOLS/prometheus" "$TOOLS/bin"
  cd "$TOOLS/prometheus" || exit
  apt_get prometheus -o APT::Sandbox::User=root download '?exact-name(prometheus) | ?exact-name(promtool)'
  for deb in *.deb; do dpkg-deb -x "$deb" .; done
  rm -f -- *.deb
  ln -sf "$PWD"/usr/bin/{prometheus,promtool} "$TOOLS/bin"
)

# librdkafka is compiled from source, by its own configure script and make.
need_build_tools() {
  have cargo || die "missing: cargo. Install Rust from https://rustup.rs"
  need_debian cc:gcc c++:g++ make pkg-config
  pkg-config --exists zlib || apt_install zlib1g-dev
}

need_cargo_command() { # COMMAND RUSTUP_COMPONENT
  if cargo "$1" --version &>/dev/null; then return; fi
  have rustup || die "missing: cargo $1. Install $2 the way that you installed Rust"
  say "Installing with rustup: $2"
  rustup component add "$2"
}

maven() {
  need_debian javac:default-jdk-headless mvn:maven
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS-}" mvn -q -B -Dstyle.color=never "$@" >&2
}

need_go() { have go || conda_install go-nocgo gofmt go; }

# Sets PYTHON_TOOLS to where the Python example's packages and linters are.
need_python() {
  local venv=$TOOLS/python wanted=$SCRIPTS/../examples/python/requirements.txt
  PYTHON_TOOLS=$venv/bin
  if cmp -s "$wanted" "$venv/installed"; then return; fi
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  say "Installing with pip into $venv: confluent-kafka, ruff and mypy"
  /usr/bin/python3 -m venv "$venv"
  "$PYTHON_TOOLS/pip" install --quiet --requirement "$wanted" ruff==0.17.8 mypy==2.5.0 >&2
  cp "$wanted" "$venv/installed"
}

# Fills the directory with these artifacts and all that they need.
need_jars() { # DIRECTORY GROUP:ARTIFACT:VERSION...
  local wanted group artifact version
  if [[ -d $1 ]]; then return; fi
  say "Fetching from Maven Central into $TOOLS: ${*:2}"
  mkdir -p "$TOOLS"
  {
    echo "<project><modelVersion>4.0.0</modelVersion>"
    echo "<groupId>local</groupId><artifactId>jars</artifactId><version>0</version><dependencies>"
    for wanted in "${@:2}"; do
      IFS=: read -r group artifact version <<<"$wanted"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo "</dependencies></project>"
  } >"$1.pom"
  # Kafka 3 brings a logger that would displace the one asked for.
  maven -f "$1.pom" dependency:copy-dependencies -DexcludeArtifactIds=slf4j-reload4j -DoutputDirectory="$1.partial"
  mv "$1.partial" "$1"
}
