package localserver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access lists the paths that a confined program may use, with all below them.
type access struct {
	Read  []string `json:"read"`
	Write []string `json:"write"`
}

var (
	// systemPaths hold programs and libraries, and what those need to look up names, check certificates and tell the time.
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/mime.types", "/etc/passwd", "/etc/group",
		"/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf",
		"/etc/crypto-policies",
	}
	// installationPaths stand beside the bin folder of a program that was installed outside the system's folders.
	installationPaths = []string{"bin", "lib", "lib64", "libexec", "pyvenv.cfg", "ssl/openssl.cnf", "ssl/cacert.pem", "ssl/cert.pem"}
	// kernelPaths lead to other processes' memory and to whole disks. Only harmlessPaths are open there.
	kernelPaths   = []string{"/proc", "/sys", "/dev"}
	harmlessPaths = []string{
		"/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/dev/zero", "/dev/random", "/dev/urandom",
	}
)

func (p *Pool) access(command *Command, program, folder string) (*access, error) {
	private, fixed := resolveAll(slices.Concat(p.options.Private, kernelPaths)), resolveAll(p.options.Fixed)
	granted := &access{Read: slices.Clone(harmlessPaths), Write: []string{folder, os.DevNull}}
	for _, written := range slices.Concat(command.Read, command.Write) {
		if _, err := os.Stat(written); err != nil {
			return nil, fmt.Errorf("its connector file names a path that cannot be used: %w", err)
		}
	}
	for _, path := range resolveAll(command.Write) {
		overlaps := func(kept string) bool { return within(path, kept) || within(kept, path) }
		if slices.ContainsFunc(slices.Concat(private, fixed), overlaps) {
			return nil, fmt.Errorf("its connector file lets it write %s, which would let it change Errand or the system; name another folder", path)
		}
		granted.Write = append(granted.Write, path)
	}
	for _, path := range resolveAll(slices.Concat(systemPaths, installationOf(program), command.Read)) {
		granted.Read = append(granted.Read, around(path, private)...)
	}
	return granted, nil
}

// installationOf lists a program's file and its libraries, where it was found and where a link leads.
func installationOf(program string) []string {
	paths := []string{program}
	for _, file := range append(resolveAll(paths), program) {
		if bin := filepath.Dir(file); filepath.Base(bin) == "bin" {
			for _, name := range installationPaths {
				paths = append(paths, filepath.Join(filepath.Dir(bin), name))
			}
		}
	}
	return paths
}

// resolveAll gives each path without links, and leaves out those that do not exist.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			if target, err := filepath.EvalSymlinks(absolute); err == nil {
				resolved = append(resolved, target)
			}
		}
	}
	return resolved
}

func within(path, folder string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}

// around covers path without the private paths in it. The kernel has no way to take back a part of a folder,
// so a folder that holds a private path is replaced by its other entries.
func around(path string, private []string) []string {
	if slices.ContainsFunc(private, func(kept string) bool { return within(path, kept) }) {
		return nil
	}
	if !slices.ContainsFunc(private, func(kept string) bool { return within(kept, path) }) {
		return []string{path}
	}
	var parts []string
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			parts = append(parts, around(filepath.Join(path, entry.Name()), private)...)
		}
	}
	return parts
}
