package folder

import (
	"errors"
	"os"
	"path/filepath"
)

// WritePrivately makes a file of mode 0600 that appears whole or not at all.
func WritePrivately(name string, write func(*os.File) error) error {
	dir, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	file, err := os.CreateTemp(dir.Name(), ".archmax-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	return SyncDir(dir, ".")
}
