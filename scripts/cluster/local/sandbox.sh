# shellcheck shell=bash
# The control plane and each node is a PID, mount and cgroup namespace, so killing its first
# process ends everything in it. Nodes nest in the control plane's and share its network.

pid_of() { live_pid "$STATE/$1" init.log; }
running() { pid_of "$1" >/dev/null; }

cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }
v1_hierarchies() { awk -F: '$2 != "" && $2 !~ /^name=/ { print $2, $3 }' /proc/self/cgroup; }

# On v1 the cluster stays below the caller's cgroups, within their limits. On v2 a cgroup that
# holds processes cannot hand controllers down, so the cluster sits below the root instead.
list_cgroups() {
  local name controllers path
  name=evenkeel-$(cksum <<<"$STATE" | cut -d' ' -f1)
  if cgroup_v2; then echo "/sys/fs/cgroup/$name"; return; fi
  v1_hierarchies | while read -r controllers path; do
    echo "/sys/fs/cgroup/$controllers${path%/}/$name"
  done
}

delegate_controllers() { sed 's/[^ ]\+/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"; }

make_cgroup() {
  local file
  if cgroup_v2; then delegate_controllers "${1%/*}"; fi
  mkdir -p "$1"
  for file in cpuset.cpus cpuset.mems; do # a new v1 cpuset is empty and admits no process
    if ! cgroup_v2 && [[ -e $1/$file ]]; then cat "${1%/*}/$file" >"$1/$file"; fi
  done
}

# By default a whole cgroup weighs as much as one thread outside it, so a broker would starve every pod.
weigh_cgroup() { # DIR THREADS
  if [[ -e $1/cpu.shares ]]; then echo $((1024 * $2)) >"$1/cpu.shares"; fi
  if [[ -e $1/cpu.weight ]]; then echo $((100 * $2)) >"$1/cpu.weight"; fi
}

remove_cgroups() { # [SANDBOX]
  local dir
  while read -r dir; do
    [[ ! -d $dir/${1-} ]] || find "$dir/${1-}" -depth -type d -delete || return
  done <"$STATE/cgroups"
}

# Makes the sandbox's own cgroup look like the root, so each kubelet has a tree to itself.
mount_sys() {
  local controllers v2=false
  if cgroup_v2; then v2=true; fi
  umount --lazy /sys
  mount -t sysfs sysfs /sys
  if $v2; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir /sys/fs/cgroup/init
    echo 0 >/sys/fs/cgroup/init/cgroup.procs
    delegate_controllers /sys/fs/cgroup
  else
    mount -t tmpfs tmpfs /sys/fs/cgroup
    v1_hierarchies | while read -r controllers _; do
      mount --mkdir -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers"
      # As under systemd, the daemons share one weight. With one for each thread they would starve the pods.
      if [[ -e /sys/fs/cgroup/$controllers/cpu.shares ]]; then
        mkdir "/sys/fs/cgroup/$controllers/init"
        echo $$ >"/sys/fs/cgroup/$controllers/init/cgroup.procs"
      fi
    done
  fi
}

start_sandbox() { # NAME LAUNCHER...
  mkdir -p "$STATE/$1"
  setsid --fork "${@:2}" "${NO_PROXY_ENV[@]}" unshare --pid --fork \
    "$SCRIPTS/cluster.sh" _enter "$1" </dev/null &>"$STATE/$1/init.log"
  wait_for "$1 to start" running "$1"
}

# PID 1, first half: the cgroup must be joined before the cgroup namespace is made.
cmd__enter() {
  local dir pid
  read -r pid _ </proc/self/stat # /proc is still the host's, so this is the host PID
  echo "$pid" >"$STATE/$1/pid"
  while read -r dir; do
    make_cgroup "$dir"
    make_cgroup "$dir/$1"
    weigh_cgroup "$dir" 8
    weigh_cgroup "$dir/$1" 2
    echo 0 >"$dir/$1/cgroup.procs"
  done <"$STATE/cgroups"
  exec unshare --cgroup --ipc --uts --mount-proc "$SCRIPTS/cluster.sh" _boot "$1"
}

# PID 1, second half: start the daemons, then stay to reap orphans.
cmd__boot() {
  cd "$STATE/$1" || exit
  hostname "$1"
  mount_sys
  if [[ $1 == control ]]; then boot_control; else boot_node "$1"; fi
  exec catatonit -P
}

stop_sandbox() {
  local pid
  pid=$(pid_of "$1") || return 0
  kill -KILL "$pid"
  wait_for "$1 to end" test ! -e "/proc/$pid"
}

# Restarts what exits, as an init system would.
daemon() { while :; do "$@" || true; sleep 1; done &>>"$1.log" & }
