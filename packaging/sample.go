// Package packaging holds what ships beside the binary.
package packaging

import _ "embed"

// SampleConfig lists every setting, commented out.
//
//go:embed siterelay.toml
var SampleConfig string
