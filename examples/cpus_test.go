// A counter for the whole machine must leave out a CPU that is offline.
//
//	go test -exec 'perfsim run --cpus 4 --offline 2 --' cpus_test.go
package cpus

import (
	"os"
	"reflect"
	"syscall"
	"testing"
	"unsafe"
)

// The code under test: count cycles on each CPU that will have it.
func openOnCPUs(possible int) (cpus []int, err error) {
	const none = ^uintptr(0)
	attr := [16]uint64{128 << 32} // PERF_TYPE_HARDWARE, the attr's size, and cycles

	for cpu := 0; cpu < possible; cpu++ {
		fd, _, errno := syscall.Syscall6(syscall.SYS_PERF_EVENT_OPEN,
			uintptr(unsafe.Pointer(&attr)), none, uintptr(cpu), none, 0, 0)
		if errno == syscall.ENODEV {
			continue
		}
		if errno != 0 {
			return nil, errno
		}
		defer syscall.Close(int(fd))
		cpus = append(cpus, cpu)
	}
	return cpus, nil
}

func expectCPUs(t *testing.T, want ...int) {
	t.Helper()
	if got, err := openOnCPUs(4); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("opened %v with error %v, want %v", got, err, want)
	}
}

func TestOfflineCPU(t *testing.T) {
	// Outside perfsim run, the write below would plug in one of the host's CPUs.
	if _, err := os.Stat("/sys/kernel/perfsim"); err != nil {
		t.Skip("this test needs perfsim run")
	}
	expectCPUs(t, 0, 1, 3)
	if err := os.WriteFile("/sys/devices/system/cpu/cpu2/online", []byte("1"), 0); err != nil {
		t.Fatal(err)
	}
	expectCPUs(t, 0, 1, 2, 3)
}
