// SPDX-License-Identifier: MIT
// leaf has no frame, and is only ever called by `used`. That is called both by name and through a
// function value; the method never runs.
package main

import "os"

type spare struct{ n uint64 }

//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 2000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func (s *spare) unused() uint64 { return leaf(s.n) + 2 }

//go:noinline
func used(x uint64) uint64 { return leaf(x) + 1 }

//go:noinline
func repeat(step func(uint64) uint64) (sum uint64) {
	for i := uint64(0); i < 30000; i++ {
		sum += step(i)
	}
	return
}

func main() {
	if repeat(used) == 1 {
		os.Exit(int((&spare{used(3)}).unused()))
	}
}
