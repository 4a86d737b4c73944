//go:build long

package production

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const armManifest = `
project: arm
functions:
  work: {file: work.js, effect: read, timeout: 18s}
  spin: {file: spin.js, effect: read, timeout: 3s}
apiTools:
  health: {url: "http://127.0.0.1:7340/healthz", timeout: 18s}
connections:
  db: {connector: sql, credentials: {url: "sqlite:rows.db"}}
`

// It fails if a call sees what an earlier one left behind.
const armWork = `export default async function () {
  globalThis.calls = (globalThis.calls ?? 0) + 1;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode("abc")));
  const {status} = await fetch("http://127.0.0.1:7340/healthz");
  const price = new Intl.NumberFormat("de-DE").format(1234.5);
  return {outputVars: {all: [globalThis.calls, digest[0], status, price, 2n ** 64n, 0.1 + 0.2, -1 >>> 0, 2 ** 53 | 0].join(" ")}};
}`

const armInit = `#!/busybox sh
/busybox mkdir -p /bin /proc /dev /tmp && /busybox --install -s /bin
export PATH=/bin:/ HOME=/tmp
mount -t proc proc /proc && mount -t devtmpfs dev /dev && ifconfig lo up
cd /project
errand dev --allow-private 127.0.0.1:7340 2>/tmp/log &
until grep -q Published /tmp/log || ! kill -0 $!; do sleep 1; done
uname -m
for call in 1 2 3; do errand run arm.work; done
errand run arm.spin # on a worker that has started by now, which takes seconds here
errand run arm.health >/dev/null && echo "the API tool works"
errand run db.query 'query=SELECT 6 * n AS product FROM numbers'
errand doctor && echo "the doctor is content"
cat /tmp/log
poweroff -f
`

// A whole machine is emulated, since qemu-user has no system call filter and so can run no function.
func TestLinuxOnARM64(t *testing.T) {
	dir := rig.Folder(t, rig.Files{
		"root/init": armInit, "root/project/errand.yaml": armManifest,
		"root/project/work.js": armWork, "root/project/spin.js": "export default () => { for (;;); }",
	})
	testserver.ExecSQLite(t, filepath.Join(dir, "root/project/rows.db"), "CREATE TABLE numbers (n); INSERT INTO numbers VALUES (7)")
	shell(t, rig.Root(), `go build -o "$DIR/root/errand" ./cmd/errand`, "DIR="+dir, "CGO_ENABLED=0", "GOOS=linux", "GOARCH=arm64")
	printed := shell(t, dir, `
		cp "$ERRAND_ARM64"/bin/busybox root && chmod +x root/init
		(cd root && find . | cpio --quiet -o -H newc) >initrd
		timeout 15m qemu-system-aarch64 -M virt -cpu cortex-a72 -m 2G -nic none -nographic -no-reboot \
			-kernel "$ERRAND_ARM64"/boot/vmlinuz-* -initrd initrd -append 'console=ttyAMA0 quiet panic=-1'`)
	for text, times := range map[string]int{
		"aarch64": 1, "TIMEOUT": 1, "1 186 200 1.234,5 18446744073709551616 0.30000000000000004 4294967295 0": 3,
		"the API tool works": 1, `"product": 42`: 1, "the doctor is content": 1,
	} {
		if strings.Count(printed, text) < times {
			t.Errorf("want %q %d times", text, times)
		}
	}
	if t.Failed() {
		t.Log(printed)
	}
}
