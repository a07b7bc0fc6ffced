package session

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

const longNumber = json.Number("12345678901234567890.10")

var storedSamples = map[reflect.Type]any{
	reflect.TypeFor[any]():             []any{longNumber, "text"},
	reflect.TypeFor[json.Number]():     longNumber,
	reflect.TypeFor[json.RawMessage](): json.RawMessage(`[{"a":1.0}]`),
	reflect.TypeFor[time.Time]():       time.Date(2031, 5, 4, 11, 0, 0, 0, time.UTC),
}

// fillStored sets every field under v that a record stores.
func fillStored(t *testing.T, v reflect.Value) {
	if sample, ok := storedSamples[v.Type()]; ok {
		v.Set(reflect.ValueOf(sample))
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, member := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fillStored(t, member)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillStored(t, v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillStored(t, v.Index(0))
	case kind == reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fillStored(t, key)
		fillStored(t, item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case kind == reflect.String:
		v.SetString("text")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt() || v.CanUint() || v.CanFloat():
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	default:
		t.Fatalf("there is no sample of %s", v.Type())
	}
}

func TestEveryFieldOfAnEntryIsReadBack(t *testing.T) {
	for field := range reflect.TypeFor[Entry]().Fields() {
		t.Run(field.Name, func(t *testing.T) {
			var entry Entry
			fillStored(t, reflect.ValueOf(&entry).Elem().FieldByIndex(field.Index))
			_, got, err := Decode(Encode(time.UnixMilli(1), []Entry{entry}))
			if err != nil || !reflect.DeepEqual(got, []Entry{entry}) {
				t.Errorf("got %s, %v\nwant %s", value.JSON(got), err, value.JSON([]Entry{entry}))
			}
		})
	}
}
