package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

type nothingStored struct{}

func (nothingStored) Load(Hash) (Object, error)      { return Object{}, ErrMissing }
func (nothingStored) Stat(Hash) (Kind, int64, error) { return 0, 0, ErrMissing }

func sample(t testing.TB) (r *Repo, head Hash) {
	r = Open(nothingStored{})
	blob := r.Stage(Object{BlobKind, []byte("content")})
	tree, err := r.Edit(EmptyTree, map[string]Hash{"a.md": blob, "a/b": blob, "a-b": blob, "a/c/d": r.Stage(Object{Kind: BlobKind})})
	if err != nil {
		t.Fatal(err)
	}
	return r, r.StageCommit(Commit{Tree: tree, Message: "First"}, Author{"An <odd>\nname", "a@example.com", time.Unix(1, 0)})
}

func samplePack(t testing.TB) []byte {
	r, head := sample(t)
	objects, err := r.Reachable([]Hash{head})
	var pack bytes.Buffer
	if err := errors.Join(err, r.writePack(&pack, objects.Order)); err != nil {
		t.Fatal(err)
	}
	return pack.Bytes()
}

func TestATreeIsAFileSystem(t *testing.T) {
	r, head := sample(t)
	commit, err := r.Commit(head)
	if err := errors.Join(err, fstest.TestFS(r.FS(commit.Tree), "a.md", "a/b", "a-b", "a/c/d")); err != nil {
		t.Fatal(err)
	}
}

func sealed(body []byte) []byte {
	sum := sha1.Sum(body)
	return append(bytes.Clone(body), sum[:]...)
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func TestAPackThatWouldSwellIsRefusedUnread(t *testing.T) {
	const header = "PACK\x00\x00\x00\x02\x00\x00\x00\x02"
	base := append([]byte{0x31}, deflated([]byte("x"))...)
	delta := binary.AppendUvarint([]byte{1}, 1<<40)
	for name, body := range map[string][]byte{
		"many objects": []byte("PACK\x00\x00\x00\x02\x7f\x00\x00\x00"),
		"a huge blob":  binary.AppendUvarint([]byte(header+"\xb0"), 1<<36),
		"a huge delta": bytes.Join([][]byte{[]byte(header), base, {0x60 | byte(len(delta)), byte(len(base))}, deflated(delta)}, nil),
	} {
		if _, err := ReadPack(sealed(body), nothingStored{}); !errors.Is(err, errPackTooLarge) {
			t.Errorf("%s: %v", name, err)
		}
	}
	lying := append([]byte(header+"\x31"), deflated(make([]byte, 1<<20))...)
	if _, err := ReadPack(sealed(lying), nothingStored{}); !errors.Is(err, errMalformedPack) {
		t.Errorf("a blob larger than it says: %v", err)
	}
}

func FuzzPack(f *testing.F) {
	pack := samplePack(f)
	f.Add(pack[:len(pack)-sha1.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		objects, err := ReadPack(sealed(body), nothingStored{})
		if err != nil {
			return
		}
		r := Open(nothingStored{})
		var hashes []Hash
		for _, o := range objects {
			hashes = append(hashes, r.Stage(o))
		}
		var again bytes.Buffer
		err = r.writePack(&again, hashes)
		if reread, bad := ReadPack(again.Bytes(), nothingStored{}); err != nil || bad != nil || !reflect.DeepEqual(reread, objects) {
			t.Errorf("it does not survive being written: %v, %v", err, bad)
		}
	})
}

func FuzzObjects(f *testing.F) {
	r, _ := sample(f)
	for _, o := range r.staged {
		f.Add(o.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := parseTree(data); err == nil && tree.check() == nil && !bytes.Equal(tree.object().Data, data) {
			t.Errorf("%q is written as %q", data, tree.object().Data)
		}
		if commit, err := parseCommit(data); err == nil {
			if again, err := parseCommit(commit.object(Author{When: time.Unix(1, 0)}).Data); err != nil || !reflect.DeepEqual(again, commit) {
				t.Errorf("%v is read back as %v: %v", commit, again, err)
			}
		}
	})
}

func FuzzRequests(f *testing.F) {
	r, head := sample(f)
	f.Add("0032want " + head.String() + "\n000ddeepen 1\n00000032have " + head.String() + "\n0009done\n")
	f.Add("0073" + Hash{}.String() + " " + head.String() + " refs/heads/main\x00report-status0000PACK")
	f.Fuzz(func(t *testing.T, request string) {
		push, pushErr := ReadPush([]byte(request))
		push.Report()
		for _, err := range []error{pushErr, r.ServeFetch(io.Discard, bytes.NewBufferString(request), []Branch{{"main", head}}, "main")} {
			if _, told := errors.AsType[FormatError](err); err != nil && !told {
				t.Errorf("it fails as if the server were at fault: %v", err)
			}
		}
	})
}

func TestRefsAreAdvertisedInByteOrder(t *testing.T) {
	refs := string(Advertise(UploadPack, []Branch{{Name: "ab"}, {Name: "a-c"}}, "ab"))
	if strings.Index(refs, " refs/heads/a-c") > strings.Index(refs, " refs/heads/ab") {
		t.Errorf("got %q", refs)
	}
}
