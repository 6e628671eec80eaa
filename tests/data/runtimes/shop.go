// SPDX-License-Identifier: MIT
// Has the call graph of edges.txt, in two goroutines. The argument is how many seconds it runs.
package main

/*
#include <stdlib.h>
extern int compare(void*, void*);
static inline void sort_numbers(long* numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, (int (*)(const void*, const void*))compare);
}
*/
import "C"

import (
	"os"
	"strconv"
	"time"
	"unsafe"
)

type item struct {
	next *item
	data [6]uint64
}

var kept [2]*item

//go:noinline
func checksum(x uint64) uint64 {
	for i := 0; i < 3000; i++ {
		x = x*6364136223846793005 + x>>7
	}
	return x
}

//go:noinline
func parse(x uint64) uint64 { return checksum(x) + checksum(x+1) }

//go:noinline
func descend(x uint64, depth int) uint64 {
	if depth == 1 {
		return checksum(x) + 1
	}
	return descend(x, depth-1) + 1
}

//go:noinline
func store(x uint64) uint64 {
	var list *item
	for i := uint64(0); i < 100; i++ {
		list = &item{next: list, data: [6]uint64{x, i}}
	}
	kept[x%2] = list
	return list.data[1]
}

//go:noinline
func weigh(x int64) int64 {
	for i := 0; i < 100; i++ {
		x = x*31 + x>>3
	}
	return x
}

//export compare
func compare(a, b unsafe.Pointer) C.int {
	if weigh(*(*int64)(a)) < weigh(*(*int64)(b)) {
		return -1
	}
	return 1
}

//go:noinline
func sort_all(x uint64) uint64 {
	var numbers [8]C.long
	for i := range numbers {
		numbers[i] = C.long(x >> i)
	}
	C.sort_numbers(&numbers[0], C.size_t(len(numbers)))
	return uint64(numbers[0])
}

//go:noinline
func serve(x uint64) uint64 { return parse(x) + store(x) + sort_all(x) + descend(x, 3) }

//go:noinline
func worker(end time.Time, done chan uint64) {
	x := uint64(1)
	for time.Now().Before(end) {
		for i := 0; i < 200; i++ {
			x += serve(x)
		}
	}
	done <- x
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	end, done := time.Now().Add(time.Duration(seconds*1e9)), make(chan uint64)
	go worker(end, done)
	go worker(end, done)
	<-done
	<-done
}
