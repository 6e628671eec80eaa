// SPDX-License-Identifier: MIT
// The runtime that comes with it is the case.
package main

func main() {
	println("hello")
}
