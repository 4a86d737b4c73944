package confine

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

const childArgument = "confined"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == childArgument {
		reportConfinement()
		return
	}
	m.Run()
}

// reportConfinement tries what a script could if it broke out of the engine, and prints how each try went.
func reportConfinement() {
	file := os.Getenv("FILE")
	inherited, _ := strconv.Atoi(os.Getenv("DESCRIPTOR"))
	tooMuch := MemoryLimit + int(roomForThreads()) + 1<<20
	fmt.Println("confine:", Self())
	fmt.Println("environment:", os.Environ())
	_, err := unix.Open(file, unix.O_RDONLY, 0)
	fmt.Println("read:", err)
	_, err = unix.Read(inherited, make([]byte, 1))
	fmt.Println("inherited file:", err)
	fmt.Println("delete:", unix.Unlink(file))
	fmt.Println("execute:", unix.Exec(file, nil, nil))
	_, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	fmt.Println("socket:", err)
	fmt.Println("signal:", unix.Kill(os.Getpid(), 0))
	fmt.Println("lift the limit:", unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{}))
	_, _, errno := unix.RawSyscall(unix.SYS_CLONE3, 0, 0, 0)
	fmt.Println("clone3:", errno)
	_, err = unix.Mmap(-1, 0, tooMuch, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	fmt.Println("memory:", err)
}

func TestAConfinedProcessCanOnlyCompute(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	opened, err := os.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	inherited, err := unix.FcntlInt(opened.Fd(), unix.F_DUPFD, 100)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	child, err := Start(childArgument, []string{"FILE=" + file, "DESCRIPTOR=" + strconv.Itoa(inherited)}, reader, writer, writer)
	writer.Close()
	if err != nil {
		t.Fatal(err)
	}
	report, _ := io.ReadAll(reader)
	child.Wait()
	const want = `confine: <nil>
environment: []
read: operation not permitted
inherited file: bad file descriptor
delete: operation not permitted
execute: operation not permitted
socket: operation not permitted
signal: operation not permitted
lift the limit: operation not permitted
clone3: function not implemented
memory: cannot allocate memory
`
	if string(report) != want {
		t.Errorf("got\n%swant\n%s", report, want)
	}
}
