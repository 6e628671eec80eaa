// SPDX-License-Identifier: MIT

// Prints a profile as JSON, as pprof's own library reads and validates it.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/google/pprof/profile"
)

func main() {
	parsed, err := profile.Parse(os.Stdin)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(parsed)
	}
	if err != nil {
		log.Fatal(err)
	}
}
