package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// An account keeps each object as a JSON file, in a folder of its own under $ESTATE_DIR.
type account string

type object map[string]any

func (a account) path(name string) string {
	return filepath.Join(os.Getenv("ESTATE_DIR"), string(a), name+".json")
}

// read gives nil for an object that does not exist.
func (a account) read(name string) object {
	var found object
	if text, err := os.ReadFile(a.path(name)); err == nil {
		_ = json.Unmarshal(text, &found)
	}
	return found
}

// write saves an object, or with nil deletes it, and adds a line to writes.log.
func (a account) write(call, name string, values object) error {
	text, _ := json.Marshal(values)
	if err := os.MkdirAll(filepath.Dir(a.path(name)), 0o755); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(os.Getenv("ESTATE_DIR"), "writes.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := fmt.Fprintf(log, "%s %s/%s %s\n", call, a, name, text); err != nil {
		return err
	}
	if values == nil {
		return os.RemoveAll(a.path(name))
	}
	return os.WriteFile(a.path(name), text, 0o644)
}
