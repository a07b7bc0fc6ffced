package folder

import (
	"bytes"
	"cmp"
	"os"
)

// A Spare is an empty file that is made in the background, ahead of the write that will
// use it, since creating a small file takes longer than filling it. It is for one goroutine.
type Spare struct {
	disk *Disk
	name string
	// next gives the file, or nil if it could not be made.
	next chan *os.File
}

// Spare keeps its file under a name that nothing else uses.
func (d *Disk) Spare(name string) *Spare { return &Spare{disk: d, name: name} }

// WriteCached is the Disk's, for a name that was free a moment ago.
func (s *Spare) WriteCached(name string, content []byte, replace bool) error {
	// A rename cannot refuse a name that is taken.
	if replace && s.use(name, content) {
		return nil
	}
	// This also makes a missing folder, and gives the error if there is one.
	_, err := s.disk.WriteCached(name, bytes.NewReader(content), replace)
	return err
}

// use reports whether the file took the content and the name. Either way it starts on the next.
func (s *Spare) use(name string, content []byte) bool {
	defer s.prepare()
	if file := s.take(); file != nil {
		_, err := file.Write(content)
		if cmp.Or(err, file.Close()) == nil && s.moveTo(name) == nil {
			return true
		}
	}
	s.remove()
	return false
}

func (s *Spare) moveTo(name string) error {
	_, err := within(s.disk, "write", name, func(root *os.Root) (struct{}, error) { return struct{}{}, root.Rename(s.name, name) })
	return err
}

func (s *Spare) prepare() {
	next := make(chan *os.File, 1)
	s.next = next
	go func() {
		file, _ := within(s.disk, "write", s.name, func(root *os.Root) (*os.File, error) {
			return root.OpenFile(s.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		})
		next <- file
	}()
}

func (s *Spare) take() (file *os.File) {
	if s.next != nil {
		file, s.next = <-s.next, nil
	}
	return file
}

// remove ignores a failure: most often there is nothing to remove, and a leftover does no harm.
func (s *Spare) remove() {
	_, _ = within(s.disk, "remove", s.name, func(root *os.Root) (struct{}, error) { return struct{}{}, root.Remove(s.name) })
}

// Discard removes the file, or the one that a crash left.
func (s *Spare) Discard() {
	if file := s.take(); file != nil {
		_ = file.Close() // nothing was written
	}
	s.remove()
}
