package initials

import "testing"

func TestOf(t *testing.T) {
	if got := Of("continuous integration"); got != "CI" {
		t.Errorf("got %q", got)
	}
}
