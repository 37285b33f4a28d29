// Siterelay collects the status of a shop's terminals, printers and scanners, and serves it to live dashboards.
package main

import "os"

func main() { os.Exit(run(os.Args[1:])) }
