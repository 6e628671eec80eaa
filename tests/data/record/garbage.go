// SPDX-License-Identifier: MIT
// Spends much of its time in the collector, which works on the system's stack.
package main

import "time"

type node struct{ left, right *node }

var kept [8]*node

func build(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{build(depth - 1), build(depth - 1)}
}

func main() {
	for i, start := 0, time.Now(); i < 60 || time.Since(start) < time.Second; i++ {
		kept[i%len(kept)] = build(17)
	}
}
