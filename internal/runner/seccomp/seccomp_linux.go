// Package seccomp writes and installs the system call filters that confine workers and local servers.
package seccomp

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Where a filter finds the facts of a system call.
const numberAt, architectureAt, firstArgumentAt = 0, 4, 16

// The verdicts. With Deny the call fails with EPERM, and with Unsupported as if there were no such call.
var (
	Allow       = verdict(unix.SECCOMP_RET_ALLOW)
	Deny        = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	Unsupported = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
)

func verdict(value uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: value}
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// LoadFirstArgument has the tests after it read the call's first argument, and no longer its number.
func LoadFirstArgument() unix.SockFilter { return load(firstArgumentAt) }

// SkipUnless passes over count instructions unless the test, such as BPF_JEQ, holds against value.
func SkipUnless(test uint16, value uint32, count uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: count}
}

// Install has rules judge each call by its number. A call of another architecture is denied.
// The calling thread must have set no_new_privs.
func Install(rules []unix.SockFilter, flags uintptr) error {
	architecture, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is none for %s", runtime.GOARCH)
	}
	skipIfOwn := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: 1}
	code := slices.Concat([]unix.SockFilter{load(architectureAt), skipIfOwn, Deny, load(numberAt)}, rules)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	} else if thread != 0 {
		return fmt.Errorf("thread %d would not take it", thread)
	}
	return nil
}
