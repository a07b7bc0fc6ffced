package git

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAFetchSendsOnlyWhatTheClientLacksAndABranchReaches(t *testing.T) {
	r := Open(nothingStored{})
	tree := must(edited(r, EmptyTree, map[string]string{"a": "1", "b": "2"}))
	first := commit(r, tree, "First")
	second := commit(r, must(edited(r, tree, map[string]string{"b": "3"})), "Second", first)
	private := commit(r, tree, "On no branch", second)

	for name, c := range map[string]struct {
		want, have Hash
		depth      int
		says       string
		objects    int
	}{
		"a clone":               {want: second, says: "NAK", objects: 7},
		"an update":             {want: second, have: first, says: "ACK " + first.String(), objects: 3},
		"an older commit":       {want: first, says: "NAK", objects: 4},
		"a shallow clone":       {want: second, depth: 1, says: "shallow " + second.String(), objects: 4},
		"a commit on no branch": {want: private, says: "ERR upload-pack: not our ref"},
	} {
		var request lines
		request.add("want %s", c.want)
		if c.depth > 0 {
			request.add("deepen %d", c.depth)
		}
		request.flush()
		if !c.have.IsZero() {
			request.add("have %s", c.have)
		}
		request.add("done")

		var answer bytes.Buffer
		if err := r.ServeFetch(&answer, &request, []Branch{{"main", second}}, "main"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		said, pack, hasPack := bytes.Cut(answer.Bytes(), packMagic[:])
		var objects []Object
		if hasPack {
			objects = must(ReadPack(slices.Concat(packMagic[:], pack), nothingStored{}))
		}
		if !strings.Contains(string(said), c.says) || len(objects) != c.objects {
			t.Errorf("%s: said %q and sent %d objects, want %q and %d", name, said, len(objects), c.says, c.objects)
		}
	}
}

func pushOf(refs int) []byte {
	var request lines
	request.add("%s %s refs/heads/b0\x00report-status push-options", Hash{}, EmptyTree)
	for i := 1; i < refs; i++ {
		request.add("%s %s refs/heads/b%d", Hash{}, EmptyTree, i)
	}
	request.flush()
	request.add("force")
	request.flush()
	return append(request.Bytes(), "the pack"...)
}

func TestAPushIsAnsweredRefByRef(t *testing.T) {
	p := must(ReadPush(pushOf(2)))
	if got := fmt.Sprintf("%d %v %s", len(p.Updates), p.Options, p.Pack); got != "2 [force] the pack" {
		t.Fatalf("read %s", got)
	}
	p.Updates[1].Refusal = "not\x1b\nallowed"
	var got []string
	must(readSection(bytes.NewReader(p.Report()), func(line string) error {
		got = append(got, line)
		return nil
	}))
	if want := []string{"unpack ok", "ok refs/heads/b0", "ng refs/heads/b1 not allowed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPushOfTooManyRefsIsRefused(t *testing.T) {
	must(ReadPush(pushOf(maxUpdates)))
	if _, err := ReadPush(pushOf(maxUpdates + 1)); err == nil {
		t.Error("it was read")
	}
}
