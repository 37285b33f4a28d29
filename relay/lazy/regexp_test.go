package lazy

import "testing"

func TestAWrongExpressionFailsItsPackagesTests(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was taken")
		}
	}()
	Regexp(`(`)
}
