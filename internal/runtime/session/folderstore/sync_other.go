//go:build !linux

package folderstore

import "os"

func syncData(file *os.File) error { return file.Sync() }
