// SPDX-License-Identifier: MIT
// Spends its time where Go changes stacks: it grows them, yields, allocates and is preempted.
package main

import (
	"runtime"
	"time"
)

var sink uint64
var kept []byte

func mix(x uint64) uint64 { return x*6364136223846793005 + x>>7 }

func twice(x uint64) uint64 { return mix(mix(x)) }

//go:noinline
func leaf(x uint64, count int) uint64 {
	for i := 0; i < count; i++ {
		x = twice(x)
	}
	return x
}

//go:noinline
func middle(x uint64) uint64 { return leaf(x, 5000) + 1 }

//go:noinline
func grow(depth int) uint64 {
	var frame [256]uint64
	frame[depth] = 1
	if depth == 0 {
		return middle(frame[1])
	}
	return grow(depth-1) + frame[depth/2]
}

func main() {
	done := make(chan uint64)
	for end := time.Now().Add(700 * time.Millisecond); time.Now().Before(end); {
		go func() { done <- grow(12) }()
		sink += <-done
		kept = make([]byte, 1<<16)
		runtime.Gosched()
	}
}
