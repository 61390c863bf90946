// Package remote stands in for a cloud: each object is the file NAME.json in one folder,
// so a test can change or delete it behind the provider's back.
package remote

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Store is the folder that holds the objects.
type Store string

// At returns the store in dir, or in "remote" under the working directory if dir is empty.
func At(dir string) Store {
	if dir == "" {
		return "remote"
	}
	return Store(dir)
}

func (s Store) path(name string) string { return filepath.Join(string(s), name+".json") }

// Put creates or overwrites an object.
func (s Store) Put(name string, object any) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(s), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), text, 0o644)
}

// Get returns an object's JSON, or nil if it does not exist.
func (s Store) Get(name string) ([]byte, error) {
	text, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// Delete removes an object, if it exists.
func (s Store) Delete(name string) error { return os.RemoveAll(s.path(name)) }

// Names lists the objects whose name starts with prefix, in order.
func (s Store) Names(prefix string) []string {
	var names []string
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names
}
