package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/notifications"
)

const (
	keyFile = "master.key"
	// nextKeyFile is written before a rotation commits, so that no crash loses the key in force.
	nextKeyFile = "master.key.next"
)

// unlock finds the database's key, or makes one for a new database.
func (a *App) unlock(tx *db.Tx) error {
	if err := tx.LockServer(); err != nil {
		return err
	}
	if a.config.MasterKey != "" {
		if err := a.tryKey(tx, a.config.MasterKey); err != nil {
			return fmt.Errorf("ARCHMAX_MASTER_KEY: %w", err)
		}
		return nil
	}
	file := a.config.file(keyFile)
	err := a.tryKeyFile(tx, keyFile)
	if errors.Is(err, vault.ErrWrongKey) && a.tryKeyFile(tx, nextKeyFile) == nil {
		return os.Rename(a.config.file(nextKeyFile), file)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if inUse, err := vault.InUse(tx); err != nil {
		return err
	} else if inUse {
		return fmt.Errorf("this data is encrypted under a master key that was not given; set ARCHMAX_MASTER_KEY to it, or put it in %s", file)
	}
	key := vault.NewKey()
	if err := a.config.writeKey(keyFile, key); err != nil {
		return err
	}
	return a.tryKey(tx, key)
}

func (c Config) file(name string) string { return filepath.Join(c.Data, name) }

func (a *App) tryKeyFile(tx *db.Tx, name string) error {
	key, err := os.ReadFile(a.config.file(name))
	if err != nil {
		return err
	}
	if err := a.tryKey(tx, textfile.Text(key)); err != nil {
		return fmt.Errorf("%s: %w", a.config.file(name), err)
	}
	return nil
}

func (a *App) tryKey(tx *db.Tx, key string) error {
	opened, err := vault.New(key)
	if err != nil {
		return err
	}
	*a.vault = *opened // the services hold this pointer
	return a.vault.Hold(tx)
}

func (c Config) writeKey(name, key string) error {
	if err := c.makeDataFolder(); err != nil {
		return err
	}
	return folder.WritePrivately(c.file(name), func(file *os.File) error {
		_, err := file.WriteString(strings.TrimSpace(key) + "\n")
		return err
	})
}

// RotateKey encrypts every secret under a new master key, and gives the file that
// it is in. If the old key came from a file, newKey may be empty. A node that
// still has the old key can neither read nor store a secret.
func (a *App) RotateKey(ctx context.Context, newKey string) (file string, err error) {
	if a.config.MasterKey == "" {
		file = a.config.file(keyFile)
		if newKey == "" {
			newKey = vault.NewKey()
		}
	} else if newKey == "" {
		return "", errors.New("set ARCHMAX_NEW_MASTER_KEY to the new key; make one with: openssl rand -base64 32")
	}
	next, err := vault.New(newKey)
	if err != nil {
		return "", err
	}
	err = a.db.Write(ctx, func(tx *db.Tx) error {
		if err := errors.Join(tx.LockServer(), a.vault.Hold(tx)); err != nil {
			return err
		}
		if file != "" {
			if err := a.config.writeKey(nextKeyFile, newKey); err != nil {
				return err
			}
		}
		return errors.Join(credentials.Reseal(tx, a.vault, next), grants.Reseal(tx, a.vault, next), variables.Reseal(tx, a.vault, next), notifications.Reseal(tx, a.vault, next), next.Replace(tx))
	})
	if err != nil {
		return "", err
	}
	return file, a.db.Write(ctx, func(tx *db.Tx) error {
		if a.config.MasterKey != "" {
			a.config.MasterKey = newKey
		}
		return a.unlock(tx) // which moves the next key's file into place
	})
}
