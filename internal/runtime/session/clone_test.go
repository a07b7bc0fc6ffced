package session

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// neverChanged are the types that a copy may share.
var neverChanged = []reflect.Type{
	reflect.TypeFor[any](), reflect.TypeFor[map[string]any](), reflect.TypeFor[json.RawMessage](), reflect.TypeFor[time.Time](),
	reflect.TypeFor[*workflow.Conditions](),
}

// fill gives every pointer, list and map under v something to share.
func fill(v reflect.Value) {
	if slices.Contains(neverChanged, v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(reflect.NewAt(v.Field(i).Type(), unsafe.Pointer(v.Field(i).UnsafeAddr())).Elem()) // also the unexported fields
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), item)
	case reflect.String:
		v.SetString("text")
	}
}

// shared lists the paths at which two filled values use the same memory.
func shared(path string, a, b reflect.Value) (paths []string) {
	if slices.Contains(neverChanged, a.Type()) {
		return nil
	}
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			paths = append(paths, shared(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))...)
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		switch {
		case a.Pointer() == b.Pointer():
			return []string{path}
		case a.Kind() == reflect.Pointer:
			return shared(path, a.Elem(), b.Elem())
		case a.Kind() == reflect.Slice:
			return shared(path, a.Index(0), b.Index(0))
		}
		return shared(path, a.MapIndex(a.MapKeys()[0]), b.MapIndex(a.MapKeys()[0]))
	case reflect.Interface, reflect.Func, reflect.Chan:
		return []string{path}
	}
	return paths
}

func TestACopySharesNothingThatChanges(t *testing.T) {
	original := &Session{}
	fill(reflect.ValueOf(original).Elem())
	clone := original.clone()
	if !reflect.DeepEqual(clone, original) {
		t.Fatalf("the copy is %+v, not %+v", clone, original)
	}
	same(t, "shared with the original", shared("Session", reflect.ValueOf(original), reflect.ValueOf(clone)), nil)
}

func TestAFoldContinuesFromAnyRecord(t *testing.T) {
	records := recordsOf(firstTurn, fromUser, setAmount("40"), moved(StepHuman, "pay"), completed, nextTurn, fromUser, setAmount("50"), cancelled)
	whole, _ := Replay("s", records, true)
	for cut := range records {
		first, _ := NewFold("s").With(records[:cut])
		first.Session(false).Apply(setAmount("changed in a copy"))
		rest, err := first.With(records[cut:])
		if err != nil {
			t.Fatal(err)
		}
		before, _ := Replay("s", records[:cut], true)
		same(t, "the continued fold", rest.Session(true), whole)
		same(t, "the earlier fold", first.Session(true), before)
		same(t, "the progress", rest.Before(cut), Progress{Status: before.Status, Messages: len(before.Messages)})
	}
}
