package folder

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"strconv"
)

// maxSpares bounds a batch. Batches double up to it, so that no more files go unused than were used.
const maxSpares = 32

// Spares are empty files that are made in the background, ahead of the writes that will use them, since creating
// a small file takes longer than filling it. They come in batches, because the first file after a sync can cost
// fifty times what the next ones do, as on ext4 without a journal. Spares are for one goroutine.
type Spares struct {
	disk   *Disk
	prefix string
	batch  int
	// ready counts the files of the last batch that are unused.
	ready int
	// made gives the size of a batch that is under way.
	made chan int
}

// Spares keeps its files under names that start with prefix, which nothing else uses.
func (d *Disk) Spares(prefix string) *Spares { return &Spares{disk: d, prefix: prefix} }

// WriteCached is the Disk's, for a name that was free a moment ago.
func (s *Spares) WriteCached(name string, content []byte, replace bool) error {
	// A rename cannot refuse a name that is taken.
	if replace && s.use(name, content) {
		return nil
	}
	// This also makes a missing folder, and gives the error if there is one.
	_, err := s.disk.WriteCached(name, bytes.NewReader(content), replace)
	return err
}

// use reports whether a file took the content and the name. One that failed to is not used again.
func (s *Spares) use(name string, content []byte) bool {
	defer s.refill()
	if s.await(); s.ready == 0 {
		return false
	}
	s.ready--
	spare := s.name(s.ready)
	_, err := within(s.disk, "write", name, func(root *os.Root) (struct{}, error) {
		file, err := root.OpenFile(spare, os.O_WRONLY, 0)
		if err != nil {
			return struct{}{}, err
		}
		_, err = file.Write(content)
		if err = cmp.Or(err, file.Close()); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, root.Rename(spare, name)
	})
	return err == nil
}

func (s *Spares) name(index int) string { return s.prefix + strconv.Itoa(index) }

func (s *Spares) refill() {
	if s.ready > 0 {
		return
	}
	s.batch = min(max(1, 2*s.batch), maxSpares)
	size, made := s.batch, make(chan int, 1)
	s.made = made
	go func() { made <- s.create(size) }()
}

// create returns how many files it made.
func (s *Spares) create(size int) (count int) {
	s.removeAll()
	for ; count < size; count++ {
		file, err := within(s.disk, "write", s.name(count), func(root *os.Root) (*os.File, error) {
			return root.OpenFile(s.name(count), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		})
		if err != nil || file.Close() != nil {
			break
		}
	}
	return count
}

func (s *Spares) await() {
	if s.made != nil {
		s.ready, s.made = <-s.made, nil
	}
}

// removeAll ignores a failure: a leftover is never written to, and does no harm.
func (s *Spares) removeAll() {
	names, _ := fs.Glob(s.disk, s.prefix+"*")
	for _, name := range names {
		_, _ = within(s.disk, "remove", name, func(root *os.Root) (struct{}, error) { return struct{}{}, root.Remove(name) })
	}
}

// Discard removes the files, and those that a crash left.
func (s *Spares) Discard() {
	s.await()
	s.ready = 0
	s.removeAll()
}
