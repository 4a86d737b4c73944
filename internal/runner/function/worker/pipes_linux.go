package worker

import (
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pipes lead from and to the server. Short waits on them are not told to the Go scheduler. Once that sees a thread in
// a system call, its monitor wakes every 20 µs for a while, which under load is a large part of what a call costs.
type pipes struct{}

func (pipes) Read(p []byte) (int, error) {
	pipe, moment := unix.PollFd{Fd: 0, Events: unix.POLLIN}, unix.NsecToTimespec(int64(5*time.Millisecond))
	ready, errno := uintptr(0), unix.EINTR
	for errno == unix.EINTR {
		ready, _, errno = unix.RawSyscall6(
			unix.SYS_PPOLL, uintptr(unsafe.Pointer(&pipe)), 1, uintptr(unsafe.Pointer(&moment)), 0, 0, 0)
	}
	if errno != 0 || ready == 0 {
		return os.Stdin.Read(p)
	}
	return transfer(unix.SYS_READ, 0, p)
}

func (pipes) Write(p []byte) (int, error) {
	const writtenAtOnce = 4096
	if len(p) > writtenAtOnce {
		return os.Stdout.Write(p)
	}
	return transfer(unix.SYS_WRITE, 1, p)
}

func transfer(call, descriptor uintptr, p []byte) (int, error) {
	count, errno := uintptr(0), unix.EINTR
	for errno == unix.EINTR {
		count, _, errno = unix.RawSyscall(call, descriptor, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	}
	switch {
	case errno != 0:
		return 0, errno
	case count == 0:
		return 0, io.EOF
	}
	return int(count), nil
}
