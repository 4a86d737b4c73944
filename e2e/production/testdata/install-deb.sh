#!/usr/bin/env bash
# Installs, upgrades and removes the .deb in the current folder with apt, in a throwaway view of this system.
# It must run as root, in namespaces of its own for mounts, processes and the network.
set -euo pipefail
mkdir layers && mount -t tmpfs tmpfs layers
mkdir layers/{upper,work,root}
mount -t overlay overlay -o lowerdir=/,upperdir=layers/upper,workdir=layers/work layers/root
mount -t proc proc layers/root/proc
mount --rbind /dev layers/root/dev
cp dist/*.deb layers/root/errand.deb
ip link set lo up

chroot layers/root env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive bash -euxo pipefail <<'STEPS'
apt-get install -y -qq /errand.deb </dev/null
systemd-analyze verify /usr/lib/systemd/system/errand.service
echo ERRAND_OWNER_EMAIL=you@example.com >>/etc/errand/env

# What systemd would do for the unit, without its confinement.
install -d -o errand -g errand -m 0700 /var/lib/errand
as_errand() { setpriv --reuid errand --regid errand --clear-groups --no-new-privs "$@"; }
as_errand env $(grep -v '^#' /etc/errand/env) $(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/errand.service) &
for _ in $(seq 600); do curl -fs http://127.0.0.1:7340/readyz && break; sleep 0.1; done
as_errand errand recover you@example.com --data /var/lib/errand --env-file /etc/errand/env
as_errand errand doctor --data /var/lib/errand --env-file /etc/errand/env

apt-get install -y -qq --reinstall /errand.deb </dev/null
grep -q '^ERRAND_OWNER_EMAIL=you' /etc/errand/env
# The server that still runs the replaced binary must be able to start workers.
as_errand errand doctor --data /var/lib/errand --env-file /etc/errand/env

apt-get purge -y -qq errand </dev/null
test ! -e /usr/bin/errand
test ! -e /etc/errand
test -s /var/lib/errand/errand.db
echo every step passed
STEPS
