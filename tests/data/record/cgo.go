// SPDX-License-Identifier: MIT
// main.main -> main.outer -> crunch -> spin, of which the last two run on the system's stack.
package main

/*
static volatile unsigned long sink;
__attribute__((noinline)) static void spin(void) { for (int i = 0; i < 1000000; ++i) sink += i; }
__attribute__((noinline)) static void crunch(void) { spin(); ++sink; }
*/
import "C"

//go:noinline
func outer() {
	for i := 0; i < 500; i++ {
		C.crunch()
	}
}

func main() { outer() }
