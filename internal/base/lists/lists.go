// Package lists has the few operations on slices that the standard library lacks.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Filter gives the wanted items in a new slice.
func Filter[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

// SortedSet sorts the items, and drops the repeated ones.
func SortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Enumerate joins items as in "a, b and c". Past twenty it only counts the rest.
func Enumerate(items []string) string {
	const most = 20
	if len(items) > most {
		items = append(slices.Clone(items[:most]), fmt.Sprintf("%d more", len(items)-most))
	}
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Map returns what change makes of each item.
func Map[T, U any](all []T, change func(T) U) []U {
	changed := make([]U, len(all))
	for i, item := range all {
		changed[i] = change(item)
	}
	return changed
}
