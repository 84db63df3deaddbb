// Counts its own calls of getppid from eight goroutines, through raw system calls.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func count(id uint64, calls int) uint64 {
	runtime.LockOSThread()

	const tracepoint, none = 2, ^uintptr(0)
	attr := [16]uint64{tracepoint | 128<<32, id}
	fd, _, errno := syscall.Syscall6(syscall.SYS_PERF_EVENT_OPEN,
		uintptr(unsafe.Pointer(&attr)), 0, none, none, 0, 0)
	if errno != 0 {
		panic(errno)
	}
	_, err := syscall.Mmap(int(fd), 0, 2*os.Getpagesize(), syscall.PROT_READ, syscall.MAP_SHARED)
	must(err)
	for i := 0; i < calls; i++ {
		syscall.Getppid()
	}
	var total uint64
	_, err = syscall.Read(int(fd), (*[8]byte)(unsafe.Pointer(&total))[:])
	must(err)
	return total
}

func main() {
	text, err := os.ReadFile("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id")
	must(err)
	id, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	must(err)

	var counts [8]uint64
	var group sync.WaitGroup
	for i := range counts {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			counts[i] = count(id, 10*i)
		}(i)
	}
	group.Wait()
	fmt.Println(counts)
}
