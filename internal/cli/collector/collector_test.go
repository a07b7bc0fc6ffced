package collector

import "testing"

func TestTheGarbageStaysTheSameAsTheHeapGrows(t *testing.T) {
	for live, want := range map[uint64]uint64{0: 400, 4 << 20: 400, 24 << 20: 200, 96 << 20: 50, 1 << 30: 25} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d live bytes the percentage is %d, want %d", live, got, want)
		}
	}
}
