package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
)

const loginsFormat = 1

// Logins are kept in the user's configuration folder, for them alone to read.
type Logins struct {
	Version int `json:"version"`
	// Current is the server that was last signed in to.
	Current string           `json:"current"`
	Servers map[string]Login `json:"servers"`
}

// A Login is an API key.
type Login struct {
	Key string `json:"key"`
	// MadeID is the key's id if archmax login made it, and so may revoke it.
	MadeID string `json:"madeId,omitempty"`
}

func loginsFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "archmax", "logins.json"), err
}

// LoadLogins finds none for a user without a configuration folder.
func LoadLogins() (*Logins, error) {
	l := &Logins{Version: loginsFormat, Servers: map[string]Login{}}
	file, err := loginsFile()
	if err != nil {
		return l, nil
	}
	data, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, l) != nil || l.Version != loginsFormat || l.Servers == nil:
		return nil, fmt.Errorf("%s is damaged, or from a newer release; delete it and run archmax login", file)
	}
	return l, nil
}

// Save replaces the file.
func (l *Logins) Save() error {
	file, err := loginsFile()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return err
	}
	return folder.WritePrivately(file, func(f *os.File) error {
		_, err := f.Write(value.Indented(l))
		return err
	})
}
